"""Record, label, profile and time parts of a program.

`recording` gives the report of a block. Each of `span`, `profile` and `timed` is a context manager
and a decorator. In a program that is not traced those do nothing, so they can stay in the code.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._block import Block
from ._timing import Timing, describe, timing_of
from ._tracer import tracer

__all__ = ["Finding", "RecordingError", "Report", "Timing", "profile", "recording", "span", "timed"]

if TYPE_CHECKING:
    from ._companion import RecordingError
    from ._recording import recording
    from .report import Finding, Report
else:
    # These are slow to import, and most programs want none of them.
    _LATE = {
        "Finding": "report",
        "Report": "report",
        "RecordingError": "_companion",
        "recording": "_recording",
        "load_ipython_extension": "_notebook",
        "unload_ipython_extension": "_notebook",
    }

    def __getattr__(name):
        if name not in _LATE:
            raise AttributeError(f"module 'whoheld' has no attribute {name!r}")
        return getattr(__import__(_LATE[name], globals(), fromlist=[name], level=1), name)

    def __dir__():
        return [*globals(), *_LATE]


class span(Block):
    """Labels a region, which the report breaks down by state and by culprit."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('span() takes a name, as in: with whoheld.span("checkout")')
        self.name = name
        self._open: list[tuple[int, int, object]] = []

    def __enter__(self) -> span:
        if tracer:
            self._open.append((get_ident(), id(sys._getframe(1)), tracer.begin_span(self.name)))
        return self

    def __exit__(self, *exception: object) -> None:
        if tracer and self._open:
            # Threads and tasks can share one span object. ExitStack ends it from another frame.
            thread, frame = get_ident(), id(sys._getframe(1))
            entry = max(self._open[::-1], key=lambda each: (each[0] == thread, each[1] == frame))
            self._open.remove(entry)
            tracer.end_span(entry[2])

    def _again(self) -> span:
        return span(self.name)


class profile(Block):
    """Counts every call, in every thread, until the block ends. See ``whoheld functions``."""

    def __init__(self) -> None:
        self._open: list[None] = []

    def __enter__(self) -> profile:
        if tracer:
            tracer.count_calls(True)
            self._open.append(None)
        return self

    def __exit__(self, *exception: object) -> None:
        if tracer and self._open:
            self._open.pop()
            tracer.count_calls(False)


class timed(Block):
    """Times these functions, in every thread, until the block ends.

    ``with timed(f, g) as results`` gives a dictionary. After the block, ``results[f]`` is the
    `Timing` of ``f``. As a decorator, it leaves those of the latest call in its own ``results``.
    """

    def __init__(self, function: Callable[..., Any], *more: Callable[..., Any]) -> None:
        self._targets = {each: describe(each) for each in (function, *more)}
        self._open: list[list[object]] = []
        self.results: dict[Callable[..., Any], Timing] = dict.fromkeys(self._targets, Timing())

    def __enter__(self) -> dict[Callable[..., Any], Timing]:
        if tracer:
            self._open.append([tracer.watch(target) for target in self._targets.values()])
        return self.results

    def __exit__(self, *exception: object) -> None:
        if tracer and self._open:
            for function, watcher in zip(self._targets, self._open.pop()):
                self.results[function] = timing_of(tracer.unwatch(watcher))

    def _again(self) -> timed:
        block = timed(*self._targets)
        block.results = self.results
        return block
