"""Runs the tools that a build uses."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


def output_of(*command: str | Path, check: bool = True) -> str:
    """With `check`, a failure ends the build with what the tool said."""
    environment = {**os.environ, "LC_ALL": "C"}
    # ldd would list a preloaded library, and cmake --install would write elsewhere.
    for name in ("LD_PRELOAD", "DESTDIR"):
        environment.pop(name, None)
    result = subprocess.run(command, capture_output=True, env=environment, check=False)
    if check and result.returncode:
        words = " ".join(map(str, command))
        raise SystemExit(f"{os.fsdecode(result.stdout + result.stderr)}\nThis failed: {words}")
    return os.fsdecode(result.stdout)
