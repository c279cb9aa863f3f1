"""Runs the tests of one pytest process under a recording and a watchdog."""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

import pytest

from ._companion import RecordingError
from ._pytest_findings import FindingsByTest
from ._pytest_summary import Summary
from ._pytest_verdicts import Limits, describe_excess, describe_hang, limits_of
from ._recording import SIGNAL_DELAY_NS, Harness, now, recording
from ._text import printable
from ._watchdog import SIGNAL, Watchdog

# A test's own cleanup may hang in its turn, or it may catch the failure and wait again.
AGAIN_AFTER_S = 1.0
MOST_INTERRUPTS = 10
EXIT_PATIENCE_S = 0.5
ATEXIT_PATIENCE_S = 5


class Tracing:
    def __init__(self, config: pytest.Config, summary: Summary, runner_threads: list[int]) -> None:
        self._timeout_s: float = config.option.whoheld_timeout
        self._summary = summary
        self._harness = Harness(runner_threads)
        self._pid = os.getpid()
        self._has_begun = False
        self._by_test: FindingsByTest | None = None
        self._watchdog: Watchdog | None = None
        self._limits = Limits()
        self._name = b""
        self._failure = ""  # of the present phase
        self._allowed_s = 0.0  # for the present phase, while it is watched
        self._hang: tuple[int, float] | None = None  # when it was found, and after how long
        self._interrupts = 0
        self._has_hung = False

    def _begin(self) -> None:
        """At the first test, since xdist's controller has none."""
        self._has_begun = True
        try:
            self._by_test = FindingsByTest(self._summary, self._harness)
        except RecordingError as error:
            self._summary.note(f"Nothing was recorded: {error}")

    def _watch(self, seconds: float) -> None:
        self._allowed_s = seconds
        if self._watchdog:
            self._watchdog.set(seconds, self._name)

    def _interrupt(self, number: int, frame: object) -> None:
        __tracebackhide__ = True
        if not self._allowed_s:
            return
        self._hang = self._hang or (now() - SIGNAL_DELAY_NS, self._allowed_s)
        self._has_hung = True
        self._interrupts += 1
        if self._interrupts < MOST_INTERRUPTS:
            self._watch(AGAIN_AFTER_S)
        pytest.fail("interrupted by whoheld")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        try:
            self._limits = limits_of(item)
        except ValueError as error:
            self._limits, self._failure = Limits(), str(error)
        if self._limits.timeout is None:
            self._limits = self._limits._replace(timeout=self._timeout_s)
        if self._limits.timeout and not self._watchdog:
            with contextlib.suppress(ValueError):  # off the main thread, it can only kill
                signal.signal(SIGNAL, self._interrupt)
            self._watchdog = Watchdog()
        if not self._has_begun:
            self._begin()
        self._name = item.nodeid.encode(errors="replace")
        if self._by_test:
            self._by_test.begin_test(item.nodeid)
        yield
        if self._by_test:
            self._by_test.end_test()

    def _phase(self) -> Iterator[None]:
        if os.getpid() != self._pid:  # a plugin runs the test in a fork
            yield
            return
        self._interrupts = 0
        self._watch(self._limits.timeout or 0)
        yield
        self._watch(0)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        yield from self._phase()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        yield from self._phase()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        if self._limits.lock_wait is None and self._limits.loop_lag is None:
            yield from self._phase()
            return
        block = recording(page=False)
        block._harness = lambda: self._harness
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(block)
            except RecordingError as error:
                self._failure = f"the budget could not be checked: {error}"
            yield from self._phase()
        self._failure = self._failure or self._check_budget(block)

    def _check_budget(self, block: recording) -> str:
        try:
            report = block.report
        except RecordingError as error:
            return f"the budget could not be checked: {error}"
        excess = describe_excess(report, self._limits)
        if not excess and (report.partial or not block.exact):
            why = " ".join(it.message for it in report.notices) or "It was seen from outside."
            self._summary.note(f"{self._name.decode()} may be over its budget. {why}")
        return excess

    def _explain_hang(self, at_ns: int, seconds: float) -> str:
        try:
            if self._by_test:
                return describe_hang(self._by_test.report_hang(at_ns), seconds)
            raise RecordingError("nothing is being recorded.")
        except RecordingError as error:
            return f"hung for {seconds:g} s. Why is unknown: {error}"

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        """Runs before pytest's own, which makes the report from what this leaves in `call`."""
        failure, self._failure = self._failure, ""
        if self._hang:
            hang, self._hang = self._hang, None
            is_watched = bool(self._allowed_s)  # as for a subtest, which ends within its test
            self._watch(0)
            failure = self._explain_hang(*hang)
            self._watch(is_watched * (self._limits.timeout or 0))
        elif not failure or call.excinfo:
            return
        try:
            raise pytest.fail.Exception(
                printable(f"whoheld: {failure}"), pytrace=bool(call.excinfo)
            ).with_traceback(call.excinfo.tb if call.excinfo else None)
        except pytest.fail.Exception:
            call.excinfo = pytest.ExceptionInfo.from_current()

    def pytest_enter_pdb(self) -> None:
        self._watch(0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._watch(0)
        try:
            if self._by_test and os.getpid() == self._pid:
                self._by_test.finish()
        except RecordingError as error:
            self._summary.note(f"Findings are missing: {error}")

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    def pytest_unconfigure(self) -> None:
        if self._watchdog and os.getpid() == self._pid:
            self._watchdog.close()
        if self._has_hung or (self._by_test and self._by_test.stuck):
            # This runs before Python waits for threads, as atexit's functions do not.
            register: Any = vars(threading)["_register_atexit"]
            register(_leave_stuck_threads, int(self._session.exitstatus))


def _leave_stuck_threads(status: int) -> None:
    """Python would wait for them for ever. What else it does at exit is done, if that can be."""

    def leave(*_: object) -> None:
        os._exit(status)

    deadline_ns = now() + EXIT_PATIENCE_S * 1e9
    others = [it for it in threading.enumerate() if it is not threading.current_thread()]
    for thread in others:
        if not thread.daemon:
            thread.join(max(deadline_ns - now(), 0) / 1e9)
    if "multiprocessing" in sys.modules:
        for child in sys.modules["multiprocessing"].active_children():
            child.terminate()
    if not any(thread.is_alive() for thread in others):
        return
    signal.signal(signal.SIGALRM, leave)
    signal.alarm(ATEXIT_PATIENCE_S)
    try:
        for step in (sys.stdout.flush, sys.stderr.flush, atexit._run_exitfuncs, sys.stdout.flush):
            step()
    finally:
        leave()
