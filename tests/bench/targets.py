"""The targets, and whether the figures meet them."""

from __future__ import annotations

from typing import Union

from bench.ratios import Estimate

Figure = Union[Estimate, float]

TYPICAL = {"recording": 1.05, "dormant": 1.02}  # Times plain.
STORM = {"recording": 1.25, "dormant": 1.10}
RECORDING = {"compute": 1.02, "threads_64": 1.08, "storm_tasks": 1.25}  # In place of the others.
NEWER_STORM = 1.35  # In place of STORM's for recording, on these:
NEWER_PYTHONS = ("3.14t", "3.15")
REQUESTS = 1.03  # Times recording.
WEB_TRACE_MB_A_SECOND = 2
START_SECONDS = 0.5  # More than plain.
LINE_GROWTH = 1.5  # Of the cost of one line, in a module of eight times as many.
REPORT_RATIO = 1.5  # Times babeltrace2.
REPORT_MIB = 256
REPORT_GROWTH = 11  # For ten times the events.
WINDOW_SECONDS = 1  # For ten seconds of an hour's trace.
MEDIAN_ERROR, WORST_ERROR = 0.10, 0.25  # Of predictions.
OUTSIDE = 0.2  # The share of true times that lie outside their predicted ranges.

MET, NOISE, MISSED = "met", "within the noise", "missed"


def verdict(figure: Figure, limit: float) -> str:
    low, high = (figure.low, figure.high) if isinstance(figure, Estimate) else (figure, figure)
    return MET if high <= limit else MISSED if low > limit else NOISE


class Scorecard:
    def __init__(self) -> None:
        self.targets: dict[str, dict[str, list[str]]] = {}

    def judge(self, target: str, case: str, figure: Figure, limit: float) -> str:
        found = verdict(figure, limit)
        cases = self.targets.setdefault(f"{target}, at most {limit:g}", {})
        cases.setdefault(found, []).append(case)
        return found

    def print(self) -> None:
        for target, cases in self.targets.items():
            print(f"\n{target}")
            for found in (MET, NOISE, MISSED):
                if found in cases:
                    print(f"  {found}: {', '.join(dict.fromkeys(cases[found]))}")
