"""The time that a whole command takes."""

from __future__ import annotations

import os
import select
import sys
import time

from support.processes import Processes

LIMIT_SECONDS = 600


def seconds_of(processes: Processes, *command: object) -> float:
    start = time.perf_counter()
    process = processes.start(*command)
    ended = os.pidfd_open(process.pid)  # Popen's own wait with a limit polls.
    select.select([ended], [], [], LIMIT_SECONDS)
    seconds = time.perf_counter() - start
    os.close(ended)
    result = process.wait(1)
    if result.status != 0:
        sys.exit(f"{' '.join(process.command)} failed:\n{result.stderr}")
    return seconds
