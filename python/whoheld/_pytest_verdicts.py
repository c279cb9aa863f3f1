"""Why a test fails: it has hung, or is over the budget of its marker."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterator
from typing import NamedTuple

import pytest

from ._pytest_findings import left_waiting, own_findings
from ._recording import STUCK_KINDS
from .report import Frame, OpenWait, Place, Report

MOST_SHOWN = 3


class Limits(NamedTuple):
    """In seconds."""

    lock_wait: float | None = None
    loop_lag: float | None = None
    timeout: float | None = None


def limits_of(item: pytest.Item) -> Limits:
    """The nearest marker decides each. Raises ValueError for one that is wrong."""
    given: dict[str, float | None] = {}
    for marker in item.iter_markers("whoheld"):
        if marker.args or not set(marker.kwargs) <= set(Limits._fields):
            raise ValueError("the marker takes lock_wait=, loop_lag= and timeout=")
        given = {**marker.kwargs, **given}
    for name, value in given.items():
        if value is not None and not (isinstance(value, (int, float)) and 0 <= value < math.inf):
            raise ValueError(f"the marker's {name} takes seconds, not {value!r}")
    return Limits(**given)


def _time(ns: float) -> str:
    return f"{ns / 1e9:.3g} s" if ns >= 0.9995e9 else f"{ns / 1e6:.3g} ms"


def _findings(report: Report, *kinds: str) -> list[str]:
    chosen = [it for it in own_findings(report) if it.kind in kinds]
    return ["\n" + it.text.rstrip() for it in chosen[:MOST_SHOWN]]


def _at(frame: Frame | None) -> str:
    return f" at {os.path.basename(frame.file)}:{frame.line} in {frame.function}" if frame else ""


def _over_lock_wait(report: Report, seconds: float) -> Iterator[str]:
    left = left_waiting(report)
    waits = [
        (it, lock) for lock in report.locks for it in lock.threads if (it.tid, it.task) not in left
    ]
    total_ns = sum(usage.wait_ns for usage, _ in waits)
    if total_ns <= seconds * 1e9:
        return
    yield f"lock wait of {_time(total_ns)} is over its budget of {_time(seconds * 1e9)}"
    for usage, lock in sorted(waits, key=lambda it: -it[0].wait_ns)[:MOST_SHOWN]:
        held = [it for it in report.blocked_by if (it.name, it.waiter) == (lock.name, usage.thread)]
        holder = f", which {held[0].holder} took{_at(held[0].acquired_at)}" if held else ""
        if len({(it.holder, it.acquired_at) for it in held}) > 1:
            holder += ", among other holds"
        who = usage.task or usage.thread
        if usage.wait_ns:
            yield f"  {who} waited {_time(usage.wait_ns)} for {lock.name}{holder}"
    yield from _findings(report, "deadlock", "lock_contention")


def _over_loop_lag(report: Report, seconds: float) -> Iterator[str]:
    for loop in report.loops:
        lag_ns = max(loop.longest_ns or 0, loop.unfinished_ns)
        if lag_ns > seconds * 1e9:
            yield f"loop lag of {_time(lag_ns)} is over its budget of {_time(seconds * 1e9)}"
            yield f"  The event loop on {loop.thread} could not listen. {loop.summary or ''}"
            yield from _findings(report, "loop_blocked", "gil_stall", "gc_pause")
            return


def describe_excess(report: Report, limits: Limits) -> str:
    """Empty if there is none."""
    lines: list[str] = []
    if limits.lock_wait is not None:
        lines += _over_lock_wait(report, limits.lock_wait)
    if limits.loop_lag is not None:
        lines += _over_loop_lag(report, limits.loop_lag)
    return "\n".join(lines)


def _describe_wait(wait: OpenWait) -> str:
    what = f"{wait.holder} to end" if wait.op == "join" and wait.holder else wait.resource.name
    holder = f", which {wait.holder} has" if wait.holder and wait.op != "join" else ""
    who = f"{wait.task or wait.thread}{_at(wait.frame)}"
    return f"  {who} has waited {_time(wait.duration_ns)} for {what}{holder}"


def _chain(report: Report) -> Iterator[str]:
    """From the test's thread and its tasks on, by who is awaited."""
    seen: set[int | None] = set()
    tids: list[int | None] = [threading.get_native_id()]
    for tid in tids:
        for wait in report.open_waits if tid not in seen else ():
            if wait.tid == tid and wait.resource.kind != "gil":
                yield _describe_wait(wait)
                tids.append(wait.holder_tid)
        seen.add(tid)


def _describe_place(place: Place) -> str:
    names = ", ".join(dict.fromkeys(it.task or it.thread for it in place.threads[:MOST_SHOWN]))
    return (
        f"  {names}: {place.what}{_at(place.frame)}, for {_time(place.time_ns)}. {place.why or ''}"
    )


def describe_hang(report: Report, seconds: float) -> str:
    title = f"hung for {_time(seconds * 1e9)}"
    stuck = _findings(report, *STUCK_KINDS)
    if stuck:
        return "\n".join([title, *stuck])
    lines = [f"{title}, with no deadlock or hang that can be shown", *_chain(report)]
    places = [it for it in report.unexplained.places if it.time_ns > report.duration_ns / 10]
    if places:
        lines += ["Meanwhile:", *map(_describe_place, places[:MOST_SHOWN])]
    return "\n".join(lines + _findings(report, *(it.kind for it in report.findings)))
