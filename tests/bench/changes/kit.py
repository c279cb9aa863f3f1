"""What the programs of the prediction benchmark share."""

from __future__ import annotations

import contextlib
import hashlib
import sys
import threading
from collections.abc import Callable
from typing import Any

BLOCK = bytes(1 << 18)


def compute(units: float) -> None:
    """About a millisecond a unit, with the GIL."""
    total = 0
    for number in range(int(units * 22_000)):
        total += number & 3


def digest(units: int) -> None:
    """About half a millisecond a unit, without the GIL."""
    for _ in range(units):
        hashlib.sha512(BLOCK).digest()


def unless(changed: bool, lock: Any) -> Any:
    return contextlib.nullcontext() if changed else lock


def together(*targets: Callable[[], object]) -> None:
    threads = [threading.Thread(target=target) for target in targets]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def main(programs: dict[str, Any]) -> None:
    """PROGRAM [changed]"""
    programs[sys.argv[1]](sys.argv[2:] == ["changed"])
