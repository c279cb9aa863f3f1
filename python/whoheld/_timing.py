"""What `timed` takes and gives."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from types import CodeType, FunctionType, MappingProxyType
from typing import Any, NamedTuple

STATES = ("gil_held", "gil_wait", "lock_wait", "queue_wait", "sync_wait", "nogil_cpu", "blocked")
MOST_WRAPPERS = 32


class Timing(NamedTuple):
    """One function's calls, in nanoseconds. A recursive call is part of the outermost one.

    Unless `measured`, the program was not traced or calls were missed. With no calls, all is 0.
    """

    measured: bool = False
    calls: int = 0
    primitive_calls: int = 0
    total_ns: int = 0
    mean_ns: int = 0
    median_ns: int = 0
    stdev_ns: int = 0
    min_ns: int = 0
    max_ns: int = 0
    p99_ns: int = 0
    time_ns: Mapping[str, int] = MappingProxyType(dict.fromkeys(STATES, 0))


def timing_of(figures: Any) -> Timing:
    if not figures:
        return Timing()
    whole, count, recursive, total, shortest, longest, median, p99, variance, states = figures
    return Timing(
        measured=bool(whole),
        calls=count + recursive,
        primitive_calls=count,
        total_ns=total,
        mean_ns=total // max(count, 1),
        median_ns=median,
        stdev_ns=round(variance**0.5),
        min_ns=shortest,
        max_ns=longest,
        p99_ns=p99,
        time_ns=dict(zip(STATES, states)),
    )


def _enclosed(function: object) -> FunctionType | None:
    """The one function within a wrapper that was made without functools.wraps."""
    if not isinstance(function, FunctionType):
        return None
    found = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # the cell is empty
            found.append(cell.cell_contents)
    inner = [each for each in found if isinstance(each, FunctionType) and each is not function]
    if len(inner) != 1:
        return None
    # A decorator rebinds the name of what it wraps. A helper that a closure calls keeps its own.
    first, *rest = inner[0].__qualname__.split(".")
    named = inner[0].__globals__.get(first)
    for part in rest:
        named = getattr(named, part, None)
    return inner[0] if named is function else None


def describe(given: object) -> tuple[CodeType, dict[str, Any], str]:
    """The code, globals and name of the Python function under any decorators."""
    function = given
    for _ in range(MOST_WRAPPERS):
        inner = getattr(function, "__func__", None) or getattr(function, "__wrapped__", None)
        inner = inner or _enclosed(function)
        if inner is None:
            break
        function = inner
    if not isinstance(function, FunctionType):
        raise TypeError(f"timed() takes functions written in Python, not {given!r}")
    name = f"{function.__module__}:{function.__qualname__}"
    return function.__code__, function.__globals__, name
