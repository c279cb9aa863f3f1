"""How much longer a workload takes in each mode than plain."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from bench.modes import BASELINE, CONTROL, MODES, Mode
from bench.ratios import Estimate, mean_ratio
from bench.workers import ModeFailed, Program, generation

LEAST_GENERATIONS = 4
# With fewer, the control's interval is too often narrow by chance.
GENERATIONS_TO_STOP_EARLY = 8

Round = dict[str, float]


@dataclass(frozen=True)
class Effort:
    """It ends with `rounds` if given, and otherwise at `resolution` or after `seconds`."""

    scale: float
    seconds: float
    generation_seconds: float
    resolution: float
    rounds: int | None


@dataclass
class Comparison:
    generations: list[list[Round]] = field(default_factory=list)

    @property
    def rounds(self) -> list[Round]:
        return [times for rounds in self.generations for times in rounds]

    def seconds(self, name: str) -> float:
        return statistics.median(times[name] for times in self.rounds)

    def ratio(self, name: str, baseline: str = BASELINE) -> Estimate:
        """A generation's rounds share its luck, so together they count as one observation."""
        return mean_ratio(
            [
                statistics.median(times[name] / times[baseline] for times in rounds)
                for rounds in self.generations
            ]
        )

    def resolves(self, resolution: float) -> bool:
        return (
            len(self.generations) >= GENERATIONS_TO_STOP_EARLY
            and CONTROL in self.rounds[0]
            and self.ratio(CONTROL).resolution <= resolution
        )


@dataclass(frozen=True)
class Trace:
    mb_a_second: float
    lost_events: int


def scale_a_second(program: Program) -> float:
    """The scale at which a plain run would take one second."""
    scale = 0.01
    with generation(program, {BASELINE: MODES[BASELINE]}) as workers:
        for _ in range(3):
            tried, seconds = scale, min(workers.round(scale)[BASELINE] for _ in range(2))
            scale *= 0.05 / seconds
        workers.finish()
    return float(tried / seconds)


def run_generation(
    program: Program, modes: Mapping[str, Mode], scale: float, seconds: float, most: float
) -> list[Round]:
    def attempt() -> list[Round]:
        with generation(program, modes) as workers:
            workers.round(scale / 2)  # Warms the caches, the interpreter's and the tools'.
            end = time.monotonic() + seconds
            rounds = [workers.round(scale)]
            while len(rounds) < most and time.monotonic() < end:
                rounds.append(workers.round(scale))
            workers.finish()
        return rounds

    try:
        return attempt()
    except ModeFailed as failure:
        if not modes[failure.name].is_peer:
            raise
        return attempt()  # A sampler can lose the race with its program's start or end.


def compare(program: Program, modes: Mapping[str, Mode], effort: Effort) -> Comparison:
    result = Comparison()
    if effort.rounds:
        share = math.ceil(effort.rounds / GENERATIONS_TO_STOP_EARLY)
        while left := effort.rounds - len(result.rounds):
            rounds = run_generation(program, modes, effort.scale, math.inf, min(share, left))
            result.generations.append(rounds)
        return result

    start = time.monotonic()
    seconds = min(effort.generation_seconds, effort.seconds / GENERATIONS_TO_STOP_EARLY)
    while not result.resolves(effort.resolution):
        result.generations.append(run_generation(program, modes, effort.scale, seconds, math.inf))
        count, spent = len(result.generations), time.monotonic() - start
        if count >= LEAST_GENERATIONS and spent + spent / count > effort.seconds:
            break
    return result


def trace_of(program: Program, name: str, mode: Mode, scale: float) -> Trace:
    """From one unbroken run, since the rests between turns would spare the buffers."""
    assert mode.lost_events
    with generation(program, {name: mode}) as workers:
        seconds = workers.round(scale)[name]
        workers.finish()
        job = workers.workers[0].job
        lost_events = mode.lost_events(job)
        size = sum(path.stat().st_size for path in job.output.rglob("*") if path.is_file())
    return Trace(size / seconds / 1e6, lost_events)
