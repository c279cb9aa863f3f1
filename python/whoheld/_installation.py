"""Finds the command and the preload library that belong with this module."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ._tracer import tracer


class NotInstalledError(RuntimeError):
    """The module is here without the rest of whoheld. The message says what to do."""


def _prefixes() -> Iterator[Path]:
    # A loaded tracer comes first, since another installation's command may not reach it.
    folders = [Path(tracer.folder)] if tracer else []
    for folder in (*folders, Path(os.path.abspath(__file__)).parents[1]):
        yield folder  # as after pip install --target
        for parent in folder.parents:
            if parent.name in ("lib", "lib64", "libexec"):
                yield parent.parent
                break


def command() -> str:
    """The path of `whoheld`: in a wheel's environment, a build, an installed prefix, or on PATH."""
    beside = (shutil.which(str(prefix / "bin" / "whoheld")) for prefix in _prefixes())
    found = next(filter(None, beside), None) or shutil.which("whoheld")
    if not found:
        raise NotInstalledError(
            "the whoheld command is neither installed with this module nor on the PATH. "
            "Install whoheld's wheel or its package."
        )
    return found


def library() -> str:
    """A path to the tracer that LD_PRELOAD can carry, even from a folder with spaces."""
    import subprocess  # Slow to import, and `python -m whoheld` does without it.

    answer = subprocess.run([command(), "path"], capture_output=True, check=False)
    if answer.returncode:
        raise NotInstalledError(os.fsdecode(answer.stderr).strip())
    return os.fsdecode(answer.stdout).rstrip("\n")
