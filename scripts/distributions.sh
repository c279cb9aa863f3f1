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

# in_root NAME COMMAND...: runs it as root, in the checkout, whose build/ is build-debian-NAME/ there.
# Its mounts are private, and its daemons end when it does.
in_root() {
    [[ -v SUITES[$1] ]] || die "There is no distribution '$1'. Choose from: ${!SUITES[*]}"
    install_root "$1"
    mkdir -p build "build-debian-$1"
    as_root unshare --mount --pid --kill-child bash -c "$(declare -f pivot); pivot \"\$@\"" bash \
        "$CACHE/debian-${SUITES[$1]}" "build-debian-$1" "${CI:-}" "${WERROR:-OFF}" "${@:2}"
}
