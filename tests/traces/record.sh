#!/usr/bin/env bash
# Records NAME.tar.xz in this folder, as root:
#
#     tests/traces/record.sh NAME PYTHON_PREFIX 'whoheld run -o /srv/trace python3 app/x.py'
#
# The command sees the scenarios' programs in /srv/app. Python and the system's libraries are under
# /srv too, so the trace names no file that a reader could find, and nothing of this machine.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
[[ $$ == 1 ]] || exec unshare --mount --uts --pid --fork --mount-proc "$0" "$@"
name=$1 prefix=$2 command=$3

hostname example
for private in /srv /run /dev/shm; do mount -t tmpfs tmpfs "$private"; done
show() {
    mount --mkdir --bind -o ro "$1" "/srv/$2"
}
show "$here" traces
show "$here/../scenarios/programs" app
show "$here/../../build" whoheld
show "$prefix" python
show "/usr/lib/$(uname -m)-linux-gnu" lib

cd /srv
env -i PATH=/srv/whoheld/bin:/srv/python/bin:/usr/bin LD_LIBRARY_PATH=/srv/python/lib:/srv/lib \
    HOME=/srv bash -c "$command" || true
tar --create --xz --numeric-owner --sort=name --file "$here/$name.tar.xz" --directory trace ctf
