"""The interpreters that whoheld is tested on, and where to find them.

As a program, it prints the names of those that are missing.
"""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SYSTEM = "system"  # The distribution's own: statically linked and stripped.
SUPPORTED = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15", SYSTEM)
WITH_GIL = tuple(name for name in SUPPORTED if not name.endswith("t"))
FREE_THREADED = tuple(name for name in SUPPORTED if name not in WITH_GIL)
UNSUPPORTED = "3.8"  # Stands for any version that the tracer does not know.
EARLY = "3.9.2"  # Aborts in a runaway recursion after a RecursionError that was swallowed.

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "whoheld"
PYENV = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")

DESCRIBE = (
    "import sys, sysconfig;"
    "print(*sys.version_info[:3], sysconfig.get_config_var('Py_GIL_DISABLED') or 0)"
)


@dataclass(frozen=True)
class Python:
    name: str
    path: Path
    version: tuple[int, int]
    free_threaded: bool

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def has_module(self, module: str) -> bool:
        check = [str(self.path), "-c", f"import {module}"]
        return subprocess.run(check, capture_output=True, timeout=60).returncode == 0


def candidates(name: str) -> Iterator[Path]:
    if name == SYSTEM:
        yield Path("/usr/bin/python3")
        return
    yield from sorted(PYENV.glob(f"versions/{name.rstrip('t')}.*/bin/python{name}"))
    yield PYENV / "versions" / name / "bin" / "python3"
    yield CACHE / f"py{name}" / "bin" / "python3"
    on_path = shutil.which(f"python{name}")
    if on_path:
        yield Path(on_path)


@functools.cache
def find(name: str) -> Python | None:
    for path in filter(Path.exists, candidates(name)):
        answer = subprocess.run([str(path), "-ISc", DESCRIBE], capture_output=True, timeout=60)
        if answer.returncode != 0:
            continue
        major, minor, micro, free_threaded = map(int, answer.stdout.split())
        if name in (SYSTEM, f"{major}.{minor}" + "t" * free_threaded, f"{major}.{minor}.{micro}"):
            return Python(name, path, (major, minor), bool(free_threaded))
    return None


if __name__ == "__main__":
    print(*(name for name in (UNSUPPORTED, EARLY, *SUPPORTED) if not find(name)))
