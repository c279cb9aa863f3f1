"""Measures whoheld against its targets, and beside other tools.

With no arguments it runs every part. An option that chooses hooks, workloads, modes or Pythons
runs only that. docs/contributing/benchmark.md has the method.
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from bench import hooks, lines, predictions, reporting, starting, table, windows
from bench.loops.loops import LOOPS
from bench.modes import CONTROL, MODES, choose
from bench.table import WORKLOADS, Table
from bench.targets import Scorecard
from bench.workers import ModeFailed
from support import interpreters
from support.whoheld import ROOT

PARTS = ["hooks", "start", "lines", "report", "window", "whatif", "overhead"]
USUAL_MODES = [CONTROL, "dormant", "recording"]
# The whole job: each Python, its modes, and its share of the time.
EVERYTHING = [
    ("system", [*USUAL_MODES, "requests", "outside", "py_spy", "calls", "yappi", "lttng"], 4),
    ("3.14t", USUAL_MODES, 1),
    ("3.15", [CONTROL, "recording", "sampler"], 1),
]
EVERYTHING_SECONDS = 720
WORKLOAD_SECONDS = 20
HOOKS_SECONDS = 15


def any_of(names: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(names):
            raise argparse.ArgumentTypeError(f"takes any of {','.join(names)}")
        return text.split(",")

    return parse


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError("must be more than 0")
    return float(text)


def interpreter(name: str) -> Path:
    known = interpreters.find(name) if name in interpreters.SUPPORTED else None
    if not known and not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"found no Python {name}; give the path of one")
    return known.path if known else Path(name).absolute()


def pythons(text: str) -> dict[str, Path]:
    return {name: interpreter(name) for name in text.split(",")}


def build_folder(text: str) -> Path:
    if not Path(text, "bin", "whoheld").is_file():
        raise argparse.ArgumentTypeError(f"{text} has no bin/whoheld")
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("--parts", type=any_of(PARTS), help=", ".join(PARTS))
    add("--hooks", type=any_of(LOOPS), help=", ".join(LOOPS))
    add("--workloads", type=any_of(WORKLOADS), help=", ".join(WORKLOADS))
    add("--modes", type=any_of(MODES), help=", ".join(MODES))
    add("--python", type=pythons, help="any of 3.13, 3.14t, a path, ... (default: system)")
    add("--budget", type=positive, help="seconds for the overhead, or else for the hooks")
    add("--resolution", type=positive, default=0.005, help="enough to stop at (default: 0.005)")
    add("--turn", type=positive, default=0.05, help="seconds of plain work (default: 0.05)")
    add("--rounds", type=int, help="run just so many, in place of --budget and --resolution")
    add("--scale", type=positive, help="the size of a turn's work, in place of --turn")
    add("--events", type=positive, default=1e7, help="in the trace to report on (default: 1e7)")
    add("--length", type=positive, default=3600, help="seconds of trace for window (default: 3600)")
    add("--keep", type=Path, help="a folder in which whatif keeps and finds its measurements")
    add("--build", type=build_folder, default=str(ROOT / "build"), help="(default: build)")
    add("--before", type=build_folder, help="a copy of an earlier build, to compare with")
    options = parser.parse_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")

    options.is_chosen = any((options.workloads, options.modes, options.python, options.before))
    is_sized = options.rounds or options.scale
    if not options.parts:
        options.parts = ["hooks"] if options.hooks else []
        if options.workloads or (not options.hooks and (options.is_chosen or is_sized)):
            options.parts.append("overhead")
    options.is_chosen = options.is_chosen or is_sized
    options.parts = options.parts or PARTS
    options.python = options.python or pythons("system")
    return options


def plan_tables(options: argparse.Namespace) -> list[Table]:
    if options.is_chosen:
        return [
            Table(name, python, choose(options.modes or USUAL_MODES, python, options.before))
            for name, python in options.python.items()
        ]
    tables = []
    for name, modes, weight in EVERYTHING:
        if python := interpreters.find(name):
            tables.append(Table(name, python.path, choose(modes, python.path, None), weight))
        else:
            print(f"Skipping Python {name}: it is not installed.")
    return tables


def run_hooks(options: argparse.Namespace, _: Scorecard) -> None:
    seconds = ("overhead" not in options.parts and options.budget) or HOOKS_SECONDS
    for python in options.python.values():
        modes = choose(options.modes or USUAL_MODES, python, options.before)
        hooks.run(options.build, python, modes, options.hooks or list(LOOPS), seconds)


def run_overhead(options: argparse.Namespace, scorecard: Scorecard) -> None:
    tables, workloads = plan_tables(options), options.workloads or list(WORKLOADS)
    chosen_seconds = WORKLOAD_SECONDS * len(tables) * len(workloads)
    options.budget = options.budget or (chosen_seconds if options.is_chosen else EVERYTHING_SECONDS)
    if not options.rounds:
        print(f"\nThe overhead takes up to about {options.budget:.0f} s.")
    table.run(tables, workloads, options, scorecard)


def main() -> None:
    # Unwinding is what wakes and ends the stopped workers.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    options, scorecard = parse_options(), Scorecard()
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}", flush=True)
    runners = {
        "hooks": run_hooks,
        "start": starting.run,
        "lines": lines.run,
        "report": reporting.run,
        "window": windows.run,
        "whatif": predictions.run,
        "overhead": run_overhead,
    }
    try:
        for part in options.parts:
            runners[part](options, scorecard)
    except ModeFailed as failure:
        sys.exit(f"Mode {failure.name} failed: {failure}")
    scorecard.print()


if __name__ == "__main__":
    main()
