"""A timeout that is kept by another process.

A thread would be seen by the tests, would make every hang look as if something could still end it,
and could not run while the GIL is stuck. As a program, this file is that other process.
"""

from __future__ import annotations

import mmap
import os
import select
import signal
import struct
import subprocess
import sys
import tempfile
import time

SIGNAL = signal.SIGRTMIN + 11
# A serial number, the seconds that it is allowed or 0, and the name of what is timed.
ALARM = struct.Struct("Qd256s")
STEP_S = 0.05
GRACE_S = 5.0


class Watchdog:
    """Sends SIGNAL when the time is up. Unless it is then set again, it reports and kills."""

    def __init__(self) -> None:
        from ._companion import spawn_detached
        from ._installation import command

        self._serial = 0
        lifeline, self._lifeline = os.pipe()
        with tempfile.TemporaryFile() as file:
            file.truncate(ALARM.size)
            self._alarm = mmap.mmap(file.fileno(), ALARM.size)
            program = [sys.executable, "-ISB", __file__, str(os.getpid()), command()]
            spawn_detached(program, {2: 2, 0: lifeline, 1: file.fileno()})
        os.close(lifeline)

    def set(self, seconds: float, name: bytes = b"") -> None:
        self._serial += 1
        ALARM.pack_into(self._alarm, 0, self._serial, seconds, name)

    def close(self) -> None:
        self.set(0)
        os.close(self._lifeline)


def _status_of(pid: int) -> dict[bytes, bytes]:
    with open(f"/proc/{pid}/status", "rb") as file:
        return {key: value.strip() for key, _, value in (it.partition(b":") for it in file)}


def _report_and_kill(pid: int, name: str, command: str) -> None:
    print(f"\nwhoheld: {name} has hung, and cannot be interrupted.", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(prefix="whoheld-") as folder:
        record = [command, "record", "--pid", str(pid), "--duration", "1.5", "-o", folder]
        subprocess.run(record, stdout=sys.stderr, stderr=subprocess.DEVNULL, check=False)
    print(f"whoheld: killing process {pid}, since {name} has hung.", file=sys.stderr, flush=True)
    os.kill(pid, signal.SIGKILL)


def _watch(pid: int, command: str) -> None:
    alarm = mmap.mmap(1, ALARM.size)
    watched, waited_s, has_rung = 0, 0.0, False
    before = time.monotonic()
    while not select.select([0], [], [], STEP_S)[0]:
        status = _status_of(pid)
        serial, seconds, name = ALARM.unpack_from(alarm)
        step_s, before = time.monotonic() - before, time.monotonic()
        if status[b"State"].startswith(b"Z"):
            return
        if serial != watched:
            watched, waited_s, has_rung = serial, 0.0, False
        elif seconds and status[b"State"][:1] not in b"Tt":  # as by Ctrl-Z or a debugger
            waited_s += min(step_s, 1.0)
        if not seconds or waited_s < seconds:
            continue
        if not has_rung and int(status[b"SigCgt"], 16) >> (SIGNAL - 1) & 1:
            os.kill(pid, SIGNAL)
        has_rung = True
        if waited_s > seconds + GRACE_S:
            _report_and_kill(pid, name.rstrip(b"\0").decode(errors="replace"), command)
            return


if __name__ == "__main__" and not os.fork():
    os.setsid()
    os.closerange(3, 1024)
    try:
        _watch(int(sys.argv[1]), sys.argv[2])
    except (FileNotFoundError, ProcessLookupError):
        os._exit(0)  # the process is gone
