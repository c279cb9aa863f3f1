#!/bin/sh
# Records the trace `tasks`, as record.sh's command: tasks that are held up, and idle ones.
set -eu
whoheld run -o /srv/trace sh -c '
    python3 app/tasks/delays.py semaphore limiter thread
    python3 app/tasks/healthy.py'
