"""Records this process, and reports on parts of that."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from time import CLOCK_MONOTONIC, clock_gettime_ns, sleep
from types import TracebackType
from typing import Any, NamedTuple

from ._companion import Companion, RecordingError
from ._tracer import tracer
from .report import Finding, Report, _build

STUCK_KINDS = ("deadlock", "hang")
WHOLE = ()
# From a signal's ending a wait to the Python code that hears of it.
SIGNAL_DELAY_NS = 5_000_000
JOIN_PATIENCE_NS = 2_000_000_000


class Harness(NamedTuple):
    """What a kernel or a test runner tells of itself: see analysis/model/harness.h."""

    threads: Sequence[int] = ()
    loop_tid: int = 0
    cells: Mapping[str, tuple[str, str]] = {}


def now() -> int:
    """By the trace's clock, which tests that freeze time leave alone."""
    return clock_gettime_ns(CLOCK_MONOTONIC)


def cut() -> int:
    """A moment at which a report can begin or end: exactly, if the tracer is loaded."""
    if tracer:
        tracer.keyframe(None)
    return now()


def start(companion: Companion, folder: str) -> None:
    """Returns once this process is being recorded."""
    if not tracer:
        companion.admit()
        companion.ask("start", folder=folder)
        return
    if not hasattr(tracer, "keyframe"):
        raise RecordingError("the tracer in LD_PRELOAD is older than the whoheld module.")
    others = tracer.keyframe(None)
    companion.ask("start", folder=folder)
    deadline = now() + JOIN_PATIENCE_NS
    # The count does not rise if another session has ended meanwhile.
    while (sessions := tracer.keyframe(None)) <= others and now() < deadline:
        sleep(0.005)
    if not sessions:
        raise RecordingError("the tracer is not recording. 'whoheld doctor' may say why.")


def _report_from(reply: Any) -> Report | RecordingError | None:
    if reply is None or "error" in reply:
        return reply and RecordingError(reply["error"])
    data = json.loads(reply["json"])
    findings = [{**it, "text": text} for it, text in zip(data["findings"], reply["findings"])]
    report: Report = _build(Report, {**data, **reply, "findings": findings, "json": data})
    return report


def reports(
    companion: Companion,
    folders: Sequence[str],
    blocks: Sequence[tuple[int, ...]],
    harness: Harness,
    **flags: bool,
) -> list[Report | RecordingError | None]:
    """One for each block, which is two moments or WHOLE. See cli/recording/block_reports.h."""
    flags = {"page": False, "verbatim": False, "only_with_findings": False, **flags}
    reply = companion.ask("report", folders=folders, blocks=blocks, **harness._asdict(), **flags)
    return [_report_from(each) for each in reply["reports"]]


def _count_stuck(report: Report) -> int:
    return sum(finding.kind in STUCK_KINDS for finding in report.findings)


class recording:
    """Records every thread of this process, and its descendants, until the block ends.

    ``with recording() as r`` then gives ``r.report``. The trace is deleted unless `output` names a
    folder for it. `page=False` saves making the page, and `verbatim` quotes source lines whole.
    """

    def __init__(
        self,
        output: str | os.PathLike[str] | None = None,
        *,
        page: bool = True,
        verbatim: bool = False,
    ) -> None:
        self._output = None if output is None else os.path.abspath(output)
        self._flags = {"page": bool(page), "verbatim": bool(verbatim)}
        self._companion: Companion | None = None
        self._outcome: Report | str = "there is no report until the block has ended."
        self._harness: Callable[[], Harness] = Harness  # asked after the block

    @property
    def exact(self) -> bool:
        """False without the preload, when figures are estimates from outside."""
        return tracer is not None

    @property
    def report(self) -> Report:
        """Raises `RecordingError` if there is none."""
        if isinstance(self._outcome, str):
            raise RecordingError(self._outcome)
        return self._outcome

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.report.findings

    def __enter__(self) -> recording:
        if self._companion:
            raise RecordingError("a recording serves for one block. Make another.")
        companion = Companion()
        try:
            self._folder = self._output or companion.ask("lend")["folder"]
            start(companion, self._folder)
            self._start_ns = cut() if tracer else 0
        except BaseException:
            companion.close()
            raise
        self._companion = companion
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        ended_ns = now()
        assert self._companion
        try:
            if self._companion.is_inherited:
                self._outcome = "the report goes to the process that began the block."
            else:
                was_interrupted = kind is not None and not issubclass(kind, Exception)
                self._outcome = self._conclude(self._companion, ended_ns if was_interrupted else 0)
        except RecordingError as failure:
            self._outcome = str(failure)  # it must not take the place of the block's own exception
        finally:
            self._companion.close()

    def _conclude(self, companion: Companion, interrupted_ns: int) -> Report:
        blocks = [(self._start_ns, cut()) if tracer else WHOLE]
        companion.ask("stop")
        if interrupted_ns:
            # The interrupt has undone what was stuck until then.
            blocks.append((self._start_ns, interrupted_ns - SIGNAL_DELAY_NS))
        made = reports(companion, [self._folder], blocks, self._harness(), **self._flags)
        if isinstance(made[0], RecordingError):
            raise made[0]
        return max((each for each in made if isinstance(each, Report)), key=_count_stuck)
