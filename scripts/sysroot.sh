# shellcheck shell=bash
# The arm64 libraries that ./dev cross links against. They are unpacked in the cache, and the
# system's own apt and dpkg learn nothing of them.

# download_for_arm64 FOLDER PACKAGE...: puts them, and all they need, in FOLDER/archives.
download_for_arm64() {
    local state=$1
    shift
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    cat >"$state/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::Cache "$state";
Dir::State "$state";
Dir::State::status "$state/status";
END
    local apt=(apt-get -qq --config-file "$state/apt.conf")
    "${apt[@]}" update || say "apt could not get every list for arm64; trying with those it has."
    "${apt[@]}" install -y --download-only --no-install-recommends "$@"
}

# Sets SYSROOT, and fails if there is none to be had.
install_sysroot() {
    SYSROOT=$CACHE/arm64-$(cksum <<<"${LIBRARY_PACKAGES[*]}" | cut -d ' ' -f 1)
    [[ ! -d $SYSROOT ]] || return 0
    say "Unpacking into $SYSROOT, for arm64: ${LIBRARY_PACKAGES[*]}"
    mkdir -p "$CACHE"
    local work link status=0
    work=$(mktemp -d "$CACHE/unpacking-XXXX")
    if download_for_arm64 "$work" "${LIBRARY_PACKAGES[@]}" &&
        printf '%s\0' "$work"/archives/*.deb | xargs -0 -I{} dpkg-deb --extract {} "$work/root"; then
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
