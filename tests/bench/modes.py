"""The ways to run a workload. A new mode or peer is one entry of MODES."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    build: Path
    python: Path
    workload: Path
    output: Path  # Free for the mode's trace or profile; it does not exist yet.

    @property
    def program(self) -> list[object]:
        return [self.python, self.workload]

    @property
    def whoheld(self) -> Path:
        return self.build / "bin" / "whoheld"


@dataclass(frozen=True)
class Trace:
    size: int
    lost_events: int


@dataclass(frozen=True)
class Mode:
    command: Callable[[Job], Sequence[object]]
    needs: Sequence[str] = ()  # Programs on PATH. Without them the mode is named and skipped.
    read_trace: Callable[[Job], Trace] | None = None
    imports: Sequence[str] = ()  # Likewise, modules of the interpreter under test.

    def missing(self, python: Path = Path(sys.executable)) -> list[str]:
        def lacks(module: str) -> bool:
            check = [str(python), "-c", f"import {module}"]
            return subprocess.run(check, capture_output=True).returncode != 0

        programs = [program for program in self.needs if not shutil.which(program)]
        return [*programs, *filter(lacks, self.imports)]


def read_whoheld_trace(job: Job) -> Trace:
    command = [str(job.whoheld), "report", str(job.output), "--json"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    size = sum(path.stat().st_size for path in job.output.rglob("*") if path.is_file())
    return Trace(size, report["lost_events"])


def recording_with(flag: str) -> Mode:
    return Mode(
        lambda job: [job.whoheld, "run", flag, "-o", job.output, "--", *job.program],
        read_trace=read_whoheld_trace,
    )


PEER = Path(__file__).with_name("peer.py")
BASELINE = "plain"
MODES = {
    BASELINE: Mode(lambda job: job.program),
    # Plain again: its distance from 1 is the noise, the least difference that can be seen.
    "control": Mode(lambda job: job.program),
    "dormant": Mode(lambda job: ["env", f"LD_PRELOAD={job.build}/lib/libwhoheld.so", *job.program]),
    "recording": Mode(
        lambda job: [job.whoheld, "run", "-o", job.output, "--", *job.program],
        read_trace=read_whoheld_trace,
    ),
    # What the other functions pay while one is timed.
    "time": recording_with("--time=harness:timed"),
    "calls": recording_with("--calls"),
    "cprofile": Mode(lambda job: [job.python, PEER, "cprofile", job.workload]),
    "yappi": Mode(lambda job: [job.python, PEER, "yappi", job.workload], imports=["yappi"]),
    "yappi_wall": Mode(
        lambda job: [job.python, PEER, "yappi_wall", job.workload], imports=["yappi"]
    ),
}
