# shellcheck shell=bash disable=SC2034
# Roots of other Debian releases, made with debootstrap in the cache, which have a newer LTTng,
# glibc and compiler than this machine may.

declare -A SUITES=([13]=trixie [unstable]=sid)

# The URL of Debian's archive in apt's sources. Without one, debootstrap has its own default.
debian_archive() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

install_root() {
    local root=$CACHE/debian-${SUITES[$1]} archive
    [[ ! -d $root ]] || return 0
    install_packages debootstrap debian-archive-keyring
    say "Making a root of Debian $1 in $root"
    mkdir -p "$CACHE"
    archive=$(debian_archive)
    as_root rm -rf --one-file-system "$root.partial"
    as_root unshare --mount debootstrap --variant=minbase "${SUITES[$1]}" "$root.partial" \
        ${archive:+"$archive"} >/dev/null || die "debootstrap failed; see $root.partial/debootstrap/."
    as_root mv -T "$root.partial" "$root"
}

# Sets BARE_ROOT, a Debian 13 with Python and little else. Unpacking takes a fraction of the time
# that debootstrap does.
install_bare_root() {
    BARE_ROOT=$CACHE/bare-$(cksum <<<"${BARE_ROOT_PACKAGES[*]}" | cut -d ' ' -f 1)
    [[ ! -d $BARE_ROOT ]] || return 0
    install_packages debian-archive-keyring
    say "Unpacking a bare Debian 13 into $BARE_ROOT"
    mkdir -p "$CACHE"
    local work archive keys=/usr/share/keyrings/debian-archive-keyring.gpg
    work=$(mktemp -d "$CACHE/unpacking-XXXX")
    archive=$(debian_archive)
    echo "deb [signed-by=$keys] ${archive:-http://deb.debian.org/debian} ${SUITES[13]} main" \
        >"$work/sources.list"
    download "$work" "$(dpkg --print-architecture)" "${BARE_ROOT_PACKAGES[@]}"
    unpack "$work"
    # In place of the packages' scripts. Python's modules are cached as they are first used.
    (
        cd "$work/root" || exit
        mkdir -p etc/{apt/apt.conf.d,dpkg/dpkg.cfg.d,ssl/certs}
        cp usr/share/base-passwd/passwd.master etc/passwd
        cat usr/share/ca-certificates/mozilla/*.crt >etc/ssl/certs/ca-certificates.crt
        install -d -m 777 var/cache/python
    )
    mv -T "$work/root" "$BARE_ROOT"
    rm -rf "$work"
}

# The first process of the new namespaces: pivot ROOT BUILD COMMAND...
pivot() {
    set -euo pipefail
    local root=$1 build=$2 folder
    # apt there reaches the archive as it does here.
    cp /etc/resolv.conf /etc/hosts "$root/etc/"
    apt-config dump Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until \
        >"$root/etc/apt/apt.conf.d/host"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"

    mount --bind "$root" "$root"
    mount -t proc proc "$root/proc"
    mount --rbind /sys "$root/sys"
    mount --rbind /dev "$root/dev"
    for folder in run tmp dev/shm; do
        mount -t tmpfs tmpfs "$root/$folder"
    done
    mkdir -p "$root/whoheld"
    mount --bind . "$root/whoheld"
    mount --bind "$build" "$root/whoheld/build"
    cd "$root"
    pivot_root . .
    umount --lazy .
    cd /whoheld
    # Not exec: the first process must collect the orphans.
    env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin TERM="${TERM:-dumb}" \
        CI="$3" WERROR="$4" PYTHONDONTWRITEBYTECODE=1 "${@:5}"
    exit
}

# enter ROOT BUILD COMMAND...: runs it as root, in the checkout, whose build/ is BUILD there.
# Its mounts are private, and its daemons end when it does.
enter() {
    mkdir -p build "$2"
    as_root unshare --mount --pid --kill-child bash -c "$(declare -f pivot); pivot \"\$@\"" bash \
        "$1" "$2" "${CI:-}" "${WERROR:-OFF}" "${@:3}"
}

# in_root NAME COMMAND...
in_root() {
    [[ -v SUITES[$1] ]] || die "There is no distribution '$1'. Choose from: ${!SUITES[*]}"
    install_root "$1"
    enter "$CACHE/debian-${SUITES[$1]}" "build-debian-$1" "${@:2}"
}
