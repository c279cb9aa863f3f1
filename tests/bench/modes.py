"""The ways to run a workload. A new mode or peer is one entry of MODES."""

from __future__ import annotations

import contextlib
import json
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

from support.interpreters import CACHE

PEER = Path(__file__).with_name("peer.py")
PY_SPY = shutil.which("py-spy") or str(CACHE / "py-spy" / "bin" / "py-spy")
WRAPPER = "liblttng-ust-pthread-wrapper.so.1"


@dataclass(frozen=True)
class Job:
    build: Path
    python: Path
    workload: Path
    output: Path  # Free for the mode's trace or profile; it does not exist yet.
    session: str = field(default_factory=lambda: f"bench-{uuid.uuid4().hex}")

    @property
    def program(self) -> list[object]:
        return [self.python, self.workload]

    @property
    def whoheld(self) -> Path:
        return self.build / "bin" / "whoheld"


@dataclass(frozen=True)
class Mode:
    command: Callable[[Job], Sequence[object]]
    settings: str = ""  # A peer's, which are printed with the results.
    needs: Sequence[str] = ()  # Programs on PATH. Without them the mode is named and skipped.
    imports: Sequence[str] = ()  # Likewise, modules of the interpreter under test.
    session: Callable[[Job], contextlib.AbstractContextManager[object]] = contextlib.nullcontext
    lost_events: Callable[[Job], int] | None = None
    is_slow: bool = False  # Many times slower than plain, so a rough figure will do.
    samples: str = ""  # For a sampler in a process of its own: a pattern for its count of samples.
    ready: str = ""  # What it prints once it has found the program, if that starts without it.
    build: Path | None = None  # In place of the build under test.

    @property
    def is_peer(self) -> bool:
        return bool(self.settings)

    def missing(self, python: Path = Path(sys.executable)) -> list[str]:
        def lacks(module: str) -> bool:
            check = [str(python), "-c", f"import {module}"]
            return subprocess.run(check, capture_output=True).returncode != 0

        programs = [Path(program).name for program in self.needs if not shutil.which(program)]
        return [*programs, *filter(lacks, self.imports)]


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def lost_by_whoheld(job: Job) -> int:
    return int(json.loads(output_of(job.whoheld, "report", job.output, "--json"))["lost_events"])


def recording_with(*flags: str, is_slow: bool = False) -> Mode:
    return Mode(
        lambda job: [job.whoheld, "run", *flags, "-o", job.output, "--", *job.program],
        lost_events=lost_by_whoheld,
        is_slow=is_slow,
    )


@contextlib.contextmanager
def wrapper_session(job: Job) -> Iterator[None]:
    output_of("lttng", "create", job.session, "--output", job.output)
    try:
        output_of("lttng", "enable-event", "-u", "-s", job.session, "lttng_ust_pthread:*")
        output_of("lttng", "start", job.session)
        yield
    finally:
        output_of("lttng", "destroy", job.session)


def lost_by_wrapper(job: Job) -> int:
    output_of("lttng", "stop", job.session)
    listing = ElementTree.fromstring(output_of("lttng", "--mi=xml", "list", job.session))
    return int(listing.findtext(".//{*}discarded_events", "unknown"))


def in_process(peer: str, settings: str, module: str) -> Mode:
    return Mode(
        lambda job: [job.python, PEER, peer, job.workload],
        f"{settings}, all threads, with built-ins",
        imports=[module],
        is_slow=True,
    )


SAMPLER = ["-m", "profiling.sampling", "run", "--all-threads", "--sampling-rate=100"]
# The shell becomes whoheld, which may then read its child under any Yama setting that allows one.
FROM_OUTSIDE = 'trace=$1; shift; "$@" & exec "$0" record --pid $! -o "$trace" 2>&1'
BASELINE = "plain"
CONTROL = "control"
MODES = {
    BASELINE: Mode(lambda job: job.program),
    # Plain again: its distance from 1 is the noise, the least difference that can be seen.
    CONTROL: Mode(lambda job: job.program),
    "dormant": Mode(lambda job: ["env", f"LD_PRELOAD={job.build}/lib/libwhoheld.so", *job.program]),
    "recording": recording_with(),
    "requests": recording_with("--requests"),
    # What the other functions pay while one is timed.
    "time": recording_with("--time=harness:timed"),
    "calls": recording_with("--calls", is_slow=True),
    "outside": Mode(
        lambda job: ["sh", "-c", FROM_OUTSIDE, job.whoheld, job.output, *job.program],
        lost_events=lost_by_whoheld,
        ready="recording process",
    ),
    "py_spy": Mode(
        lambda job: [PY_SPY, "record", "-o", job.output, "--", *job.program],
        "py-spy record with its defaults: 100 Hz, all threads, pausing the program",
        needs=[PY_SPY],
        samples=r"Samples: (\d+)",
        ready="Sampling process",
    ),
    "sampler": Mode(
        lambda job: [job.python, *SAMPLER, job.workload],
        f"python {' '.join(SAMPLER)} (its defaults are one thread and 1000 Hz)",
        imports=["profiling.sampling"],
        samples=r"Captured ([\d,]+) samples",
    ),
    "lttng": Mode(
        lambda job: ["env", f"LD_PRELOAD={WRAPPER}", *job.program],
        f"{WRAPPER}, all its events recorded to disk through the default channel",
        needs=["lttng"],
        session=wrapper_session,
        lost_events=lost_by_wrapper,
        is_slow=True,
    ),
    "cprofile": in_process("cprofile", "cProfile", "cProfile"),
    "yappi": in_process("yappi", "yappi on its default CPU clock", "yappi"),
    "yappi_wall": in_process("yappi_wall", "yappi on its wall clock", "yappi"),
}


def choose(names: Sequence[str], python: Path, before: Path | None) -> dict[str, Mode]:
    """The baseline and those of the modes that can run, each of whoheld's also as it was before."""
    modes = {}
    for name in dict.fromkeys([BASELINE, *names]):
        mode = MODES[name]
        if missing := mode.missing(python):
            print(f"Skipping {name}: it needs {' and '.join(missing)}.")
            continue
        modes[name] = mode
        if before and name not in (BASELINE, CONTROL) and not mode.is_peer:
            modes[f"{name}_before"] = replace(mode, build=before)
    return modes
