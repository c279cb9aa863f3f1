"""The ratio of two series of times that were taken in pairs."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Holds the true median with 95% confidence or more, whatever the distribution.

    It leaves out as many values at each end as the sign test allows, and needs at least six.
    """
    count, outside, chance = len(values), 0, 0.0
    while (chance := chance + 2 * math.comb(count, outside) / 2**count) <= 0.05:
        outside += 1
    ordered = sorted(values)
    return (ordered[outside - 1], ordered[-outside]) if outside else None


def describe_ratio(times: Sequence[float], baseline: Sequence[float]) -> str:
    ratios = [time / base for time, base in zip(times, baseline)]
    interval = median_interval(ratios)
    bounds = "{:.3f} to {:.3f}".format(*interval) if interval else "too few rounds"
    return f"{statistics.median(ratios):.3f}  ({bounds})"
