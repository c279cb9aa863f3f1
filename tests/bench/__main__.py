"""Measures how much longer fixed work takes in each mode than plain.

Every round runs all modes in a shuffled order, and a ratio is the median over rounds of a mode's
time to that round's plain time. Workloads time themselves, so start-up and reporting are left out.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from bench.modes import BASELINE, MODES, Job, Trace
from bench.ratios import describe_ratio
from support import interpreters
from support.processes import Processes
from support.whoheld import ROOT

WORKLOADS = {
    path.stem: path
    for path in sorted((Path(__file__).parent / "workloads").glob("*.py"))
    if path.stem != "harness"
}
ROW = "{:<13}{:<11}{:>9}   {:<26}{:>6}{:>13}"

# The profilers are many times slower, so they run only when asked for.
USUAL_MODES = [BASELINE, "control", "dormant", "recording"]


@dataclass
class Series:
    seconds: list[float] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)


def any_of(names: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(names):
            raise argparse.ArgumentTypeError(f"takes any of {','.join(names)}")
        return text.split(",")

    return parse


def interpreter(name: str) -> Path:
    known = interpreters.find(name) if name in interpreters.SUPPORTED else None
    if not known and not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"found no Python {name}; give the path of one")
    return known.path if known else Path(name).absolute()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add(
        "--python", type=interpreter, default="system", help="3.13, 3.14t, a path (default: system)"
    )
    add("--workloads", type=any_of(WORKLOADS), default=list(WORKLOADS), help=",".join(WORKLOADS))
    add("--modes", type=any_of(MODES), default=USUAL_MODES, help=",".join(MODES))
    add("--rounds", type=int, default=15, help="at least 6 for an interval (default: 15)")
    add("--scale", type=float, default=1.0, help="the size of the work (default: 1)")
    add("--build", type=Path, default=ROOT / "build", help="the build folder (default: build)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def run_once(name: str, workload: Path, options: argparse.Namespace, series: Series) -> None:
    mode = MODES[name]
    with tempfile.TemporaryDirectory(prefix="whoheld-bench-") as folder:
        job = Job(options.build.resolve(), options.python, workload, Path(folder) / "output")
        processes = Processes(Path(folder), {"SCALE": options.scale, "PYTHONHASHSEED": 0})
        try:
            result = processes.run(*mode.command(job), limit=600)
        finally:
            processes.close(keep_lttng=True)
        timings = [line for line in result.stdout.splitlines() if line.startswith('{"seconds"')]
        if result.status != 0 or not timings:
            sys.exit(f"{workload.name} failed in mode {name}:\n{result.stderr}")
        series.seconds.append(json.loads(timings[0])["seconds"])
        if mode.read_trace:
            series.traces.append(mode.read_trace(job))


def measure(workload: Path, modes: list[str], options: argparse.Namespace) -> dict[str, Series]:
    run_once(BASELINE, workload, options, Series())  # Warms the caches.
    results = {name: Series() for name in modes}
    for _ in range(options.rounds):
        for name in random.sample(modes, len(modes)):
            run_once(name, workload, options, results[name])
    return results


def print_rows(workload: str, results: dict[str, Series]) -> None:
    for name, series in results.items():
        ratio = lost = rate = ""
        if name != BASELINE:
            ratio = describe_ratio(series.seconds, results[BASELINE].seconds)
        if series.traces:
            lost = str(sum(trace.lost_events for trace in series.traces))
            rate = f"{sum(trace.size for trace in series.traces) / sum(series.seconds) / 1e6:.2f}"
        seconds = f"{statistics.median(series.seconds):.3f}"
        print(ROW.format(workload, name, seconds, ratio, lost, rate).rstrip(), flush=True)


def main() -> None:
    options = parse_options()
    modes = []
    for name in dict.fromkeys([BASELINE, *options.modes]):
        if missing := MODES[name].missing(options.python):
            print(f"Skipping {name}: install {' and '.join(missing)}.")
        else:
            modes.append(name)

    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    print(f"{options.python}, {options.rounds} rounds, {cores} cores, load {load:.1f}\n")
    print(ROW.format("workload", "mode", "seconds", "ratio (95% interval)", "lost", "trace MB/s"))
    for workload in options.workloads:
        print_rows(workload, measure(WORKLOADS[workload], modes, options))


if __name__ == "__main__":
    main()
