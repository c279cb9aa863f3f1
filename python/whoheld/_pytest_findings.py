"""Records one pytest process, and works out which test each finding belongs to."""

from __future__ import annotations

import bisect
import os
import threading
import time
from typing import Optional

from . import _recording
from ._companion import Companion, RecordingError
from ._pytest_summary import OUTSIDE_TESTS, Summary
from ._recording import STUCK_KINDS, WHOLE, Harness, cut, now
from ._tracer import tracer
from .report import Finding, Report

# A keyframe after every test would cost more than short tests do, and they can have no finding.
SHORTEST_NS = 20_000_000
# A deadlock is sure once it has stood for a while, in two keyframes.
SETTLING_S = 0.06
LOOK_NS = 10_000_000
YOUNG_NS = 250_000_000


Actor = tuple[int, Optional[str]]  # a tid, and the name of a task on that thread


class FindingsByTest:
    def __init__(self, summary: Summary, harness: Harness) -> None:
        self._summary = summary
        self._harness = harness
        self._companion = Companion()
        self._epoch_ns = time.time_ns() - now()
        self._tests: list[str] = []
        self._starts_ns: list[int] = []
        self._blocks: dict[tuple[int, int], str] = {}  # not yet analysed, with their tests
        self._traces = 0
        self._has_just_hung = False
        self.stuck: set[Actor] = set()  # those that will never go on
        try:
            self._start()
        except BaseException:
            self._companion.close()
            raise

    def _start(self) -> None:
        self._traces += 1
        self._folder = os.path.join(self._summary.folder(), f"{os.getpid()}-{self._traces}")
        _recording.start(self._companion, self._folder)
        self._cut_ns = cut()

    def begin_test(self, test: str) -> None:
        self._tests.append(test)
        self._starts_ns.append(now())
        if self._has_just_hung or self._starts_ns[-1] - self._cut_ns >= SHORTEST_NS:
            self._has_just_hung = False
            self._cut_ns = cut()
        if tracer:
            tracer.begin_episode(test)

    def end_test(self) -> None:
        if tracer:
            tracer.begin_episode(None)
        if now() - max(self._starts_ns[-1], self._cut_ns) >= SHORTEST_NS:
            before_ns, self._cut_ns = self._cut_ns, cut()
            self._blocks[before_ns, self._cut_ns] = self._tests[-1]

    def report_hang(self, at_ns: int) -> Report:
        """Of the present test up to then. Only a finished trace has that, so another follows."""
        block = (self._cut_ns, at_ns)
        self._has_just_hung = True
        try:
            self._stop()
            report = self._reports([block])[0]
            for finding in own_findings(report) if isinstance(report, Report) else ():
                self._take(self._tests[-1], finding, even_if_told=True)
            self._analyse()
        finally:
            self._start()
        if not isinstance(report, Report):
            raise report or RecordingError()
        return report

    def finish(self) -> None:
        try:
            self._stop()
            self._analyse()
        finally:
            self._companion.close()

    def _reports(
        self, blocks: list[tuple[int, ...]], **flags: bool
    ) -> list[Report | RecordingError | None]:
        return _recording.reports(self._companion, [self._folder], blocks, self._harness, **flags)

    def _stop(self) -> None:
        if threading.active_count() > 1:
            cut()
            time.sleep(SETTLING_S)
        cut()
        self._companion.ask("stop")

    def _analyse(self) -> None:
        # A test may leave a deadlock behind, and be over before that shows.
        if threading.active_count() > 1:
            whole = self._reports([WHOLE], only_with_findings=True)[0]
            if isinstance(whole, Report):
                for finding in (
                    it for it in whole.findings if it.kind == "deadlock" and _stuck_in(it)
                ):
                    self._take(self._maker_of(finding, whole), finding)
        blocks, self._blocks = self._blocks, {}
        for test, report in zip(blocks.values(), self._reports([*blocks], only_with_findings=True)):
            if isinstance(report, Report):
                for finding in own_findings(report):
                    self._take(test, finding)
            elif report and tracer:
                self._summary.note(f"A test is left out: {report}")

    def _maker_of(self, deadlock: Finding, report: Report) -> str:
        """The test in which it closed, unless another had only just started its threads."""
        closed_ns = deadlock.worst.start_ns if deadlock.worst else 0
        if not closed_ns:
            return OUTSIDE_TESTS
        tids = {it.tid for it in deadlock.culprits}
        started_ns = max((it.start_ns for it in report.threads if it.tid in tids), default=0)
        moment_ns = started_ns if started_ns and closed_ns - started_ns < YOUNG_NS else closed_ns
        at_ns = report.epoch_ns + moment_ns - self._epoch_ns
        return self._tests[max(bisect.bisect(self._starts_ns, at_ns) - 1, 0)]

    def _take(self, test: str, finding: Finding, *, even_if_told: bool = False) -> None:
        if finding.kind in STUCK_KINDS:
            culprits = _stuck_in(finding)
            if culprits and culprits <= self.stuck and not even_if_told:
                return
            self.stuck |= culprits
        self._summary.add(test, finding)


def _stuck_in(finding: Finding) -> set[Actor]:
    """Not the tests' own thread, which goes on."""
    return {(it.tid, it.task) for it in finding.culprits} - {(threading.get_native_id(), None)}


def left_waiting(report: Report) -> set[Actor]:
    """Those that were waiting before it began, and never stopped."""
    # From outside, no wait is known to be older than the first look.
    least_ns = report.duration_ns - (0 if tracer else LOOK_NS)
    left = {(it.tid, it.task) for it in report.open_waits if it.duration_ns > least_ns}
    return left - {(threading.get_native_id(), None)}


def own_findings(report: Report) -> list[Finding]:
    """Without what earlier tests left behind, and lock orders, which are told for all together."""
    left = left_waiting(report)

    def is_own(finding: Finding) -> bool:
        waiters = finding.victims + (finding.culprits if finding.kind == "deadlock" else ())
        return not waiters or any((it.tid, it.task) not in left for it in waiters)

    return [it for it in report.findings if it.kind != "lock_order" and is_own(it)]
