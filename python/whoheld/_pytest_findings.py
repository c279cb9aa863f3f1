"""Records one pytest process, and works out which test each finding belongs to."""

from __future__ import annotations

import bisect
import os
import threading
import time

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
        self.stuck: set[int] = set()  # the tids of threads that will never go on
        try:
            self._start()
        except BaseException:
            self._companion.close()
            raise

    def _start(self) -> None:
        self._traces += 1
        self._folder = os.path.join(self._summary.folder, f"{os.getpid()}-{self._traces}")
        _recording.start(self._companion, self._folder)
        self._cut_ns = cut()

    def begin_test(self, test: str) -> None:
        self._tests.append(test)
        self._starts_ns.append(now())
        if self._starts_ns[-1] - self._cut_ns >= SHORTEST_NS:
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
        try:
            self._stop()
            report = self._reports([block])[0]
            if isinstance(report, Report):
                self._take(self._tests[-1], report, own_findings(report))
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
        blocks, self._blocks = self._blocks, {}
        for test, report in zip(blocks.values(), self._reports([*blocks], only_with_findings=True)):
            if isinstance(report, Report):
                self._take(test, report, own_findings(report))
            elif report and tracer:
                self._summary.note(f"A test is left out: {report}")
        # A test may leave a deadlock behind, and be over before that shows.
        if threading.active_count() > 1:
            whole = self._reports([WHOLE], only_with_findings=True)[0]
            if isinstance(whole, Report):
                deadlocks = [it for it in whole.findings if it.kind == "deadlock"]
                self._take(OUTSIDE_TESTS, whole, deadlocks)

    def _test_at(self, report: Report, moment_ns: int) -> str:
        at_ns = report.epoch_ns + moment_ns - self._epoch_ns
        return self._tests[max(bisect.bisect(self._starts_ns, at_ns) - 1, 0)]

    def _take(self, test: str, report: Report, findings: list[Finding]) -> None:
        for finding in findings:
            if finding.kind not in STUCK_KINDS:
                self._summary.add(test, finding)
                continue
            # The tests' own thread goes on, and can get stuck again.
            culprits = {it.tid for it in finding.culprits} - {threading.get_native_id()}
            if test == OUTSIDE_TESTS and culprits <= self.stuck:
                continue
            self.stuck |= culprits
            start_ns = finding.worst.start_ns if finding.worst else 0
            self._summary.add(self._test_at(report, start_ns) if start_ns else test, finding)


def left_waiting(report: Report) -> set[int]:
    """The tids of threads that were waiting before it began, and never stopped."""
    waits = [it for it in report.open_waits if not it.task]
    return {it.tid for it in waits if it.duration_ns > report.duration_ns}


def own_findings(report: Report) -> list[Finding]:
    """Without what earlier tests left behind, and lock orders, which are told for all together."""
    left = left_waiting(report)

    def is_own(finding: Finding) -> bool:
        waiters = finding.victims + (finding.culprits if finding.kind == "deadlock" else ())
        return not waiters or any(it.tid not in left for it in waiters)

    return [it for it in report.findings if it.kind != "lock_order" and is_own(it)]
