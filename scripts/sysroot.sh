# shellcheck shell=bash
# Packages that are only unpacked, in the cache, so that the system's own apt and dpkg learn nothing
# of them: the arm64 libraries that ./dev cross links against, and the root of ./dev test-wheel.

# download FOLDER ARCHITECTURE PACKAGE...: puts them, and all they need, in FOLDER/archives. They
# come from FOLDER/sources.list if there is one, or else from the system's sources.
download() {
    local state=$1 architecture=$2
    shift 2
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    cat >"$state/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::Cache "$state";
Dir::State "$state";
Dir::State::status "$state/status";
END
    [[ ! -f $state/sources.list ]] || cat >>"$state/apt.conf" <<END
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "/dev/null";
END
    local apt=(apt-get -qq --config-file "$state/apt.conf")
    "${apt[@]}" update || say "apt could not get every list for $architecture; trying with those it has."
    "${apt[@]}" install -y --download-only --no-install-recommends "$@"
}

# unpack FOLDER: from FOLDER/archives into FOLDER/root.
unpack() {
    printf '%s\0' "$1"/archives/*.deb | xargs -0 -I{} dpkg-deb --extract {} "$1/root"
}

# Sets SYSROOT, and fails if there is none to be had.
install_sysroot() {
    SYSROOT=$CACHE/arm64-$(cksum <<<"${LIBRARY_PACKAGES[*]}" | cut -d ' ' -f 1)
    [[ ! -d $SYSROOT ]] || return 0
    say "Unpacking into $SYSROOT, for arm64: ${LIBRARY_PACKAGES[*]}"
    mkdir -p "$CACHE"
    local work link status=0
    work=$(mktemp -d "$CACHE/unpacking-XXXX")
    if download "$work" arm64 "${LIBRARY_PACKAGES[@]}" && unpack "$work"; then
        # An absolute link would lead to this machine's own files.
        while read -rd '' link; do
            ln -sfnr "$work/root$(readlink "$link")" "$link"
        done < <(find "$work/root" -lname '/*' -name '*.so*' -print0)
        mv -T "$work/root" "$SYSROOT" || status=1
    else
        status=1
    fi
    rm -rf "$work"
    return "$status"
}
