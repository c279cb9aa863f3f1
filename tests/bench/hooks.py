"""Nanoseconds for each hook: the best of many short bursts of a tight loop."""

from __future__ import annotations

import math
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.loops.loops import LOOPS
from bench.modes import BASELINE, Mode
from bench.workers import Program, generation

HERE = Path(__file__).resolve().parent
GENERATIONS = 5
LEAST_ROUNDS = 3  # The first is cold.


def best_times(
    program: Program, modes: Mapping[str, Mode], hooks: Sequence[str], seconds: float
) -> dict[str, list[float]]:
    best = {name: [math.inf] * len(hooks) for name in modes}
    start = time.monotonic()
    for number in range(1, GENERATIONS + 1):
        end = start + seconds * number / GENERATIONS
        with generation(program, modes) as workers:
            rounds = 0
            while rounds < LEAST_ROUNDS or time.monotonic() < end:
                rounds += 1
                for name, times in workers.round(hooks).items():
                    best[name] = list(map(min, best[name], times))
            workers.finish()
        if time.monotonic() > start + seconds:
            break
    return best


def run(
    build: Path, python: Path, modes: Mapping[str, Mode], hooks: Sequence[str], seconds: float
) -> None:
    with tempfile.TemporaryDirectory(prefix="whoheld-bench-") as folder:
        library = f"{folder}/loops.so"
        source = str(HERE / "loops" / "native.c")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source], check=True)
        environment = {"BENCH_LOOPS": library, "PYTHONPATH": HERE / "workloads"}
        program = Program(build, python, HERE / "loops" / "loops.py", environment)
        best = best_times(program, modes, hooks, seconds)

    plain = best.pop(BASELINE)
    print(f"\nNanoseconds a pass, and what each mode adds: {python}\n")
    print(f"{'hook':<15}{'a pass':<29}{BASELINE:>9}", *(f"{name:>10}" for name in best))
    for row, hook in enumerate(hooks):
        added = (f"{best[name][row] - plain[row]:>+{max(10, len(name))}.1f}" for name in best)
        print(f"{hook:<15}{LOOPS[hook][0]:<29}{plain[row]:>9.1f}", *added, flush=True)
