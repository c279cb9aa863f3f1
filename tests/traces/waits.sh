#!/bin/sh
# Records the trace `waits`, as record.sh's command: pools, pipelines, a slow peer, and hangs of
# threads and of processes.
set -eu
whoheld run -o /srv/trace --timeout 3 sh -c '
    python3 app/findings/lenders.py Pool &
    python3 app/findings/pipeline.py starved &
    python3 app/findings/pipeline.py backlog &
    python3 app/findings/long_waits.py jobs &
    python3 app/findings/reported.py clients_queue &
    python3 app/findings/reported.py producer_died &
    python3 app/trees/waits.py undrained fork &
    wait'
