"""Drives a build of whoheld as a user does."""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.processes import TIME_LIMIT, Process, Processes, Result
from support.report import Report

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "scenarios" / "programs"


@dataclass
class Run(Result):
    trace: Path
    report: Report

    @property
    def truth(self) -> Any:
        """What the program measured itself: the JSON on its last line of stdout."""
        return json.loads(self.stdout.splitlines()[-1])


class Whoheld:
    """Further keyword options of each method are those of `Processes.start`."""

    def __init__(self, build: Path, programs: Path, processes: Processes) -> None:
        self.binary = build / "bin" / "whoheld"
        self.library = build / "lib" / "libwhoheld.so"
        self.preload = {"LD_PRELOAD": self.library}
        self.programs = programs
        self.processes = processes
        self.directory = processes.directory
        self.numbers = itertools.count()

    def __call__(self, *arguments: object, **options: Any) -> Result:
        """Runs any whoheld command, and checks nothing."""
        return self.processes.run(self.binary, *arguments, **options)

    def start(self, *arguments: object, **options: Any) -> Process:
        return self.processes.start(self.binary, *arguments, **options)

    def new_trace(self) -> Path:
        return self.directory / f"trace-{next(self.numbers)}"

    def report(self, *arguments: object, lossless: bool = True) -> Report:
        """A test whose subject is a partial report says so with `lossless=False`."""
        result = self("report", *arguments, "--json")
        assert result.status == 0, result.stderr
        report = Report(json.loads(result.stdout))
        report.check()
        if lossless:
            assert not report["partial"], report["notices"]
        return report

    def run_command(
        self,
        *command: object,
        flags: Sequence[object] = (),
        status: int | None = 0,
        lossless: bool = True,
        limit: float = TIME_LIMIT,
        **options: Any,
    ) -> Run:
        """Traces a command, which must exit with `status` unless that is None."""
        trace = self.new_trace()
        result = self("run", "-o", trace, *flags, "--", *command, limit=limit, **options)
        assert status in (None, result.status), (
            f"exit status {result.status}:\n{result.stdout}\n{result.stderr}"
        )
        report = self.report(trace, lossless=lossless)
        return Run(result.status, result.stdout, result.stderr, trace, report)

    def run(self, python: object, program: str | Path, *arguments: object, **options: Any) -> Run:
        """Traces a program of tests/scenarios/programs, with the options of `run_command`."""
        return self.run_command(python, self.programs / program, *arguments, **options)

    def run_plain(
        self, python: object, program: str | Path, *arguments: object, **options: Any
    ) -> Result:
        return self.processes.run(python, self.programs / program, *arguments, **options)
