"""The time and memory of `whoheld report` on a long trace, beside merely decoding that."""

from __future__ import annotations

import argparse
import json
import random
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from bench import targets
from bench.modes import output_of
from bench.ratios import mean_ratio
from bench.stopwatch import seconds_of
from bench.targets import Scorecard
from support.processes import Processes

CROWD = Path(__file__).resolve().with_name("crowd.py")
EVENTS_A_PROCESS = 2_000_000  # About 90 s of it.
MOST_PROCESSES = 5
USUAL_RATE = 24_000  # Events a second of each process, if it has the cores to itself.
GROWTH = 10
ROUNDS = 4


@dataclass
class Trace:
    path: Path
    events: int
    report_seconds: list[float] = field(default_factory=list)
    decode_seconds: list[float] = field(default_factory=list)
    peak_mib: float = 0


def record(processes: Processes, whoheld: Path, path: Path, crowds: int, seconds: float) -> Trace:
    at_once = f'for _ in $(seq {crowds}); do "$@" & done; wait'
    program = ["sh", "-c", at_once, "sh", sys.executable, CROWD, seconds]
    seconds_of(processes, whoheld, "run", "-o", path, "--", *program)
    return Trace(path, json.loads(output_of(whoheld, "report", path, "--json"))["events"])


def measure(processes: Processes, whoheld: Path, trace: Trace) -> None:
    peak = processes.directory / "peak"
    # GNU time, because a child of this process would start from this one's peak.
    watched = ["time", "--format=%M", "--output", peak]
    for reports in random.sample((True, False), 2):
        if reports:
            seconds = seconds_of(processes, *watched, whoheld, "report", trace.path)
            trace.report_seconds.append(seconds)
            trace.peak_mib = max(trace.peak_mib, int(peak.read_text()) / 1024)
        else:
            seconds = seconds_of(processes, *watched, "babeltrace2", "-o", "dummy", trace.path)
            trace.decode_seconds.append(seconds)


def print_results(short: Trace, long: Trace, scorecard: Scorecard) -> None:
    print(f"{'events':>12}{'report, s':>12}{'babeltrace2, s':>16}{'peak MiB':>10}   ratio")
    for trace in (short, long):
        pairs = zip(trace.report_seconds, trace.decode_seconds)
        ratio = mean_ratio([report / decode for report, decode in pairs])
        report = statistics.median(trace.report_seconds)
        decode = statistics.median(trace.decode_seconds)
        print(f"{trace.events:>12,}{report:>12.2f}{decode:>16.2f}{trace.peak_mib:>10.0f}   {ratio}")
    # A recording's length sets its number of events only roughly.
    correction = GROWTH * short.events / long.events
    pairs = zip(long.report_seconds, short.report_seconds)
    growth = mean_ratio([correction * longer / shorter for longer, shorter in pairs])
    print(f"{GROWTH} times the events take {growth} times as long.", flush=True)

    case = f"{long.events:,} events"
    scorecard.judge("report over babeltrace2", case, ratio, targets.REPORT_RATIO)
    scorecard.judge("report's peak MiB", case, long.peak_mib, targets.REPORT_MIB)
    scorecard.judge(f"report's growth for {GROWTH} times", case, growth, targets.REPORT_GROWTH)


def run(options: argparse.Namespace, scorecard: Scorecard) -> None:
    whoheld = options.build / "bin" / "whoheld"
    crowds = min(max(1, round(options.events / EVENTS_A_PROCESS)), MOST_PROCESSES)
    print(f"\nReporting on {crowds} times {CROWD.name}, of 200 threads each\n", flush=True)
    with tempfile.TemporaryDirectory(prefix="whoheld-bench-") as name:
        folder = Path(name)
        processes = Processes(folder, {})
        try:
            seconds = options.events / GROWTH / crowds / USUAL_RATE
            trial = record(processes, whoheld, folder / "trial", crowds, seconds)
            seconds *= options.events / trial.events
            print(f"Recording for {seconds:.0f} s.", flush=True)
            long = record(processes, whoheld, folder / "long", crowds, seconds)
            short = record(processes, whoheld, folder / "short", crowds, seconds / GROWTH)
            for _ in range(options.rounds or ROUNDS):
                for trace in (short, long):
                    measure(processes, whoheld, trace)
        finally:
            processes.close(keep_lttng=True)
    print_results(short, long, scorecard)
