"""Gathers the findings of all pytest processes, adds the lock orders, and prints them."""

from __future__ import annotations

import glob
import os
import re
import textwrap
from typing import Any

import pytest

from ._companion import Companion, RecordingError
from ._recording import STUCK_KINDS, WHOLE, Harness, reports
from ._text import printable
from ._tracer import tracer
from .report import Finding, Report

MOST_IN_FULL = 10
OUTSIDE_TESTS = "outside any test"
FROM_OUTSIDE = (
    "pytest could not be started again with the preload, so it was seen from outside. Figures are "
    "estimates, a finding may go to the test after its own, and lock orders are not checked. "
    'Start it with LD_PRELOAD="$(whoheld path)".'
)


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._worker_input: dict[str, Any] | None = getattr(config, "workerinput", None)
        self._companion: Companion | None = None
        self._findings: list[tuple[str, str, int, str, str]] = []  # test, kind, cost, summary, text
        self._notes: list[str] = []

    def folder(self) -> str:
        """Where each process puts its traces."""
        if self._worker_input:
            if "whoheld" not in self._worker_input:
                raise RecordingError("there is no folder for the traces.")
            return str(self._worker_input["whoheld"])
        self._companion = self._companion or Companion()
        output = self._config.option.whoheld_output
        if not output:
            return str(self._companion.ask("lend")["folder"])
        return os.path.join(self._config.invocation_params.dir, output)

    def add(self, test: str, finding: Finding) -> None:
        self._findings.append((test, finding.kind, finding.cost_ns, finding.summary, finding.text))

    def note(self, message: str) -> None:
        """Of something that is missing."""
        if message not in self._notes:
            self._notes.append(message)

    def pytest_sessionstart(self) -> None:
        output = self._config.option.whoheld_output
        if output and not self._worker_input and os.path.isdir(output) and os.listdir(output):
            raise pytest.UsageError(f"--whoheld-output: {output} is not empty. Choose another.")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        try:
            node.workerinput["whoheld"] = self.folder()
        except RecordingError as error:
            self.note(f"Nothing was recorded: {error}")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        told = getattr(node, "workeroutput", {}).pop("whoheld", None)
        if told:
            self._findings += told[0]
            for message in told[1]:
                self.note(message)
        elif not hasattr(node, "workeroutput"):
            self.note(f"Worker {node.gateway.id} crashed, so its tests' findings are missing.")

    def _add_lock_orders(self, companion: Companion) -> None:
        whole = reports(companion, [self.folder()], [WHOLE], Harness())[0]
        if not isinstance(whole, Report):
            raise whole or RecordingError()
        for notice in whole.notices if whole.partial else ():
            if notice.kind not in ("no_end", "paused"):  # each hang begins another trace
                self.note(re.sub(r"^/.*?/ctf: ", "", notice.message))
        rings = set()
        for finding in whole.findings:
            # Each worker may have seen the same.
            ring = frozenset((it.hold_stack[:1], it.want_stack[:1]) for it in finding.edges)
            if finding.kind == "lock_order" and ring not in rings:
                rings.add(ring)
                tests = dict.fromkeys(edge.episode or OUTSIDE_TESTS for edge in finding.edges)
                self.add(" and ".join(tests), finding)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._worker_input:
            vars(self._config)["workeroutput"]["whoheld"] = (self._findings, self._notes)
            return
        try:
            if self._companion and glob.glob(os.path.join(glob.escape(self.folder()), "*")):
                self._add_lock_orders(self._companion)
        except RecordingError as error:
            self.note(f"Lock orders were not checked: {error}")
        if self._failing_kinds() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _failing_kinds(self) -> list[str]:
        chosen = self._config.option.whoheld_fail_on
        return sorted({it[1] for it in self._findings if it[1] in chosen or "any" in chosen})

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._worker_input or not (self._companion or self._notes):
            return
        write = terminalreporter.write_line
        terminalreporter.section("whoheld")
        for message in self._notes + ([] if tracer else [FROM_OUTSIDE]):
            write(
                textwrap.fill(printable(message), 100, initial_indent="! ", subsequent_indent="  "),
                yellow=True,
            )
        if not self._findings:
            is_whole = tracer and not self._notes
            write("No findings." if is_whole else "No findings in what was seen, which is not all.")
        self._findings.sort(
            key=lambda it: (it[1] not in STUCK_KINDS, it[1] != "lock_order", -it[2])
        )
        most = len(self._findings) if self._config.option.verbose > 0 else MOST_IN_FULL
        for test, _, _, _, text in self._findings[:most]:
            write(test, bold=True)
            write(textwrap.indent(text, "  "))
        if self._findings[most:]:
            write(f"{len(self._findings) - most} more, which -v shows in full:", bold=True)
        for test, kind, _, summary, _ in self._findings[most:]:
            write(printable(f"{test}: {kind}: {summary}"))
        if self._failing_kinds():
            write(f"The session fails for: {', '.join(self._failing_kinds())}.", red=True)
        if self._config.option.whoheld_output and self._companion:
            write(f"The traces are in {self.folder()}")

    def pytest_unconfigure(self) -> None:
        if self._companion:
            self._companion.close()
