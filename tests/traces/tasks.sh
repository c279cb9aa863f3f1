#!/bin/sh
# Records the trace `tasks`, as record.sh's command: tasks that are held up, idle and deadlocked.
set -eu
whoheld run -o /srv/trace sh -c '
    python3 app/tasks/delays.py semaphore limiter queue thread coroutine
    python3 app/tasks/healthy.py
    python3 app/tasks/deadlocks.py'
