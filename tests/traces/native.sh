#!/bin/sh
# Records the trace `native`, as record.sh's command: waits in native code and for files, and then
# too many threads.
set -eu
c++ -O1 -shared -fPIC app/native/waits.cpp -o waits.so
cc -O1 -shared -fPIC -fopenmp app/native/team.c -o team.so
whoheld run -o /srv/trace sh -c '
    python3 app/native/waits.py /srv/waits.so slow guarded once inheriting again
    python3 app/findings/file_locks.py polled_stranger wal_thread
    python3 app/native/crowded.py /srv/team.so 1 4'
