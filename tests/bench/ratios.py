"""The ratio of two series of times that were taken in pairs."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

# Student's t for 95%, by degrees of freedom. Past the table it is close to 1.96 + 2.7 / degrees.
T_95 = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 8: 2.31, 9: 2.26}


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def resolution(self) -> float:
        """For a ratio, the share by which it may be off."""
        return self.high / self.value - 1

    def __str__(self) -> str:
        bounds = f"{self.low:.3f} to {self.high:.3f}" if self.high < math.inf else "too few rounds"
        return f"{self.value:.3f}  ({bounds})"


def mean_of(values: Sequence[float]) -> Estimate:
    """The values must be independent of each other."""
    mean, degrees = statistics.fmean(values), len(values) - 1
    if not degrees:
        return Estimate(mean, -math.inf, math.inf)
    t = T_95.get(degrees, 1.96 + 2.7 / degrees)
    margin = t * statistics.stdev(values) / math.sqrt(len(values))
    return Estimate(mean, mean - margin, mean + margin)


def mean_ratio(ratios: Sequence[float]) -> Estimate:
    logs = mean_of([math.log(ratio) for ratio in ratios])
    return Estimate(math.exp(logs.value), math.exp(logs.low), math.exp(logs.high))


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
