"""The time of `whoheld report` on ten seconds of an hour's trace, which is made up."""

from __future__ import annotations

import argparse
import json
import shutil
import statistics
import tempfile
from pathlib import Path

from bench import targets
from bench.modes import output_of
from bench.stopwatch import seconds_of
from bench.targets import Scorecard
from support import made_up
from support.processes import Processes

WAITERS = 200  # With keyframes 200 ms apart, they use up the tracer's budget of bytes.
WINDOW_SECONDS = 10
ROUNDS = 5


def run(options: argparse.Namespace, scorecard: Scorecard) -> None:
    whoheld, length = options.build / "bin" / "whoheld", round(options.length)
    with tempfile.TemporaryDirectory(prefix="whoheld-bench-") as name:
        folder = Path(name)
        process = made_up.Process(1, range(0, length * 1000 + 1, 200), WAITERS)
        trace = made_up.write(folder / "trace", process)
        megabytes = sum(path.stat().st_size for path in trace.iterdir()) / 1e6
        print(f"\nWindows of {length} s with {process.seq:,} events in {megabytes:,.0f} MB\n")
        print(f"{'window':<32}{'events':>12}{'report, s':>12}")
        processes = Processes(folder, {})

        def measure(case: str, rounds: int, *window: object) -> float:
            command = (whoheld, "report", trace, *window)
            events = json.loads(output_of(*command, "--json"))["events"]
            seconds = statistics.median(seconds_of(processes, *command) for _ in range(rounds))
            print(f"{case:<32}{events:>12,}{seconds:>12.2f}", flush=True)
            return seconds

        try:
            measure("none", 1)
            for remark in ("", ", no index"):
                for start in (0, length // 2, max(0, length - WINDOW_SECONDS)):
                    case = f"{start} s to {start + WINDOW_SECONDS} s{remark}"
                    window = ("--from", start, "--to", start + WINDOW_SECONDS)
                    seconds = measure(case, options.rounds or ROUNDS, *window)
                    scorecard.judge("a window's seconds", case, seconds, targets.WINDOW_SECONDS)
                shutil.rmtree(trace / "index", ignore_errors=True)
        finally:
            processes.close(keep_lttng=True)
