"""Shares the time among Pythons and workloads, and prints and judges the overhead of each."""

from __future__ import annotations

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import targets
from bench.modes import BASELINE, CONTROL, Mode
from bench.overhead import Comparison, Effort, Trace, compare, scale_a_second, trace_of
from bench.targets import Scorecard
from bench.workers import ModeFailed, Program

WORKLOADS = {
    path.stem: path
    for path in sorted((Path(__file__).resolve().parent / "workloads").glob("*.py"))
    if path.stem != "harness"
}
ROW = "{:<17}{:<18}{:>9}   {:<28}{:>9}{:>12}   {}"

# A storm's targets are far from 1, so it needs less resolution, and gets less time.
STORM_COARSENESS = 4
STORM_WEIGHT = 0.3
GENERATION_SECONDS = 2
UNBROKEN_SECONDS = 1.5
# Slow modes get this share of the work, and the least number of generations.
SLOW_SHARE = 0.3


@dataclass
class Table:
    name: str
    python: Path
    modes: dict[str, Mode]
    weight: float = 1


def is_storm(workload: str) -> bool:
    return workload.startswith("storm_")


class Section:
    """The rows of one workload on one Python."""

    def __init__(
        self, table: Table, workload: str, options: argparse.Namespace, scorecard: Scorecard
    ) -> None:
        self.table, self.workload, self.scorecard = table, workload, scorecard
        self.options = options
        self.program = Program(options.build, table.python, WORKLOADS[workload])
        self.kind = "storms" if is_storm(workload) else "typical workloads"
        if options.scale:
            self.turn_scale = self.unbroken_scale = options.scale
        else:
            scale = scale_a_second(self.program)
            self.turn_scale, self.unbroken_scale = scale * options.turn, scale * UNBROKEN_SECONDS

    def run(self, deadline: float) -> None:
        slow = {name: mode for name, mode in self.table.modes.items() if mode.is_slow}
        quick = {name: mode for name, mode in self.table.modes.items() if name not in slow}
        share = 1 if self.options.scale else SLOW_SHARE
        has_quick = not slow or quick.keys() > {BASELINE}
        slow_rows = []
        if slow:  # First, so that the quick modes can have all the time that is left.
            modes = {BASELINE: quick[BASELINE], **slow}
            slow_rows = self.measure(modes, share, 0 if has_quick else deadline)
        quick_rows = self.measure(quick, 1, deadline) if has_quick else []
        print(*quick_rows, *slow_rows, sep="\n", flush=True)

    def measure(self, modes: dict[str, Mode], share: float, deadline: float) -> list[str]:
        resolution = self.options.resolution * (STORM_COARSENESS if is_storm(self.workload) else 1)
        try:
            traces = {
                name: trace_of(self.program, name, mode, self.unbroken_scale * share)
                for name, mode in modes.items()
                if mode.lost_events
            }
            seconds, scale = deadline - time.monotonic(), self.turn_scale * share
            effort = Effort(scale, seconds, GENERATION_SECONDS, resolution, self.options.rounds)
            comparison = compare(self.program, modes, effort)
        except ModeFailed as failure:
            if not modes[failure.name].is_peer:
                raise
            reason = ": ".join(list(filter(None, str(failure).splitlines()))[:3])
            print(f"Skipping {failure.name} on {self.workload}: {reason}")
            del modes[failure.name]
            return self.measure(modes, share, deadline)
        return [self.row(name, comparison, traces.get(name)) for name in modes]

    def judge(self, target: str, figure: targets.Figure, limit: float) -> str:
        return self.scorecard.judge(f"{self.table.name}: {target}", self.workload, figure, limit)

    def limit_on(self, mode: str) -> float | None:
        if mode == "recording" and self.workload in targets.RECORDING:
            return targets.RECORDING[self.workload]
        if not is_storm(self.workload):
            return targets.TYPICAL.get(mode)
        is_newer = mode == "recording" and self.table.name in targets.NEWER_PYTHONS
        return targets.NEWER_STORM if is_newer else targets.STORM.get(mode)

    def remarks(self, name: str, comparison: Comparison, trace: Trace | None) -> list[str]:
        modes, remarks = comparison.rounds[0], []
        if name == BASELINE:
            count = len(comparison.generations)
            return [f"{len(comparison.rounds)} rounds in {count} generations"]
        ratio = comparison.ratio(name)
        if name == CONTROL and len(comparison.generations) > 1:
            remarks.append(f"resolution {ratio.resolution:.1%}")
        if limit := self.limit_on(name):
            found = self.judge(f"{name} over plain, {self.kind}", ratio, limit)
            remarks.append(f"{limit}: {found}")
        is_rival = name == "outside" or (name == "recording" and not is_storm(self.workload))
        if is_rival and "py_spy" in modes:
            ratio = comparison.ratio(name, "py_spy")
            found = self.judge(f"{name} over py-spy, {self.kind}", ratio, 1)
            remarks.append(f"over py_spy {ratio}: {found}")
        if name == "requests" and "recording" in modes and not is_storm(self.workload):
            ratio = comparison.ratio(name, "recording")
            found = self.judge(f"{name} over recording, {self.kind}", ratio, targets.REQUESTS)
            remarks.append(f"over recording {ratio}: {found}")
        if name == "recording" and trace:
            self.judge("lost events", trace.lost_events, 0)
            if self.workload == "web":
                self.judge("trace MB/s", trace.mb_a_second, targets.WEB_TRACE_MB_A_SECOND)
        if f"{name}_before" in modes:
            remarks.append(f"over before {comparison.ratio(name, f'{name}_before')}")
        return remarks

    def row(self, name: str, comparison: Comparison, trace: Trace | None) -> str:
        return ROW.format(
            self.workload,
            name,
            f"{comparison.seconds(name) * 1000:.1f}",
            "" if name == BASELINE else str(comparison.ratio(name)),
            trace.lost_events if trace else "",
            f"{trace.mb_a_second:.2f}" if trace else "",
            "; ".join(self.remarks(name, comparison, trace)),
        ).rstrip()


def run(
    tables: Sequence[Table],
    workloads: Sequence[str],
    options: argparse.Namespace,
    scorecard: Scorecard,
) -> None:
    weights = {workload: STORM_WEIGHT if is_storm(workload) else 1 for workload in workloads}
    weight_left = sum(table.weight for table in tables) * sum(weights.values())
    deadline = time.monotonic() + options.budget
    for table in tables:
        print(f"\nOverhead on {table.name}: {table.python}")
        for name, mode in table.modes.items():
            if mode.is_peer:
                print(f"  {name}: {mode.settings}")
        headings = ("ms a turn", "ratio (95% interval)", "lost", "trace MB/s", "")
        print("\n" + ROW.format("workload", "mode", *headings).rstrip(), flush=True)
        for workload, weight in weights.items():
            now, part = time.monotonic(), table.weight * weight
            Section(table, workload, options, scorecard).run(
                now + (deadline - now) * part / weight_left
            )
            weight_left -= part
