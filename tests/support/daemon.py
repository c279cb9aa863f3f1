"""Keeps the LTTng daemon of one pytest process apart from the machine's and from other workers'.

A test that stops a traced process stalls each daemon that it has registered with for seconds, and
every user's processes register with root's.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

CLONE_NEWNS = 0x20000
RUN_FOLDER = Path("/run/lttng")


@contextlib.contextmanager
def own_daemon() -> Iterator[None]:
    """Without the right to mount, the tests share the user's daemon."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
        yield
        return
    RUN_FOLDER.mkdir(exist_ok=True)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    for folder, mode in ((RUN_FOLDER, "755"), (Path("/dev/shm"), "1777")):
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"mode={mode}", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int((RUN_FOLDER / "lttng-sessiond.pid").read_text()), signal.SIGTERM)
