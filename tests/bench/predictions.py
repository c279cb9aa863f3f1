"""How right `whoheld whatif` is: each change is predicted, and then really made and timed."""

from __future__ import annotations

import argparse
import ast
import contextlib
import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench import targets
from bench.targets import Scorecard
from support import interpreters
from support.processes import Processes
from support.whoheld import Whoheld

PROGRAMS = Path(__file__).resolve().parent / "changes"
SETS = ("tuned", "unseen")
ROUNDS = 3
ROW = "{:<24}{:<22}{:>9}{:>10}{:>14}{:>7}{:>7}  {:<7}{}"


@dataclass
class Case:
    file: Path
    name: str
    question: list[str]

    @property
    def python(self) -> str:
        return "3.14t" if "--no-gil" in self.question else interpreters.SYSTEM

    def environment(self, changed: bool) -> dict[str, str]:
        return {"PYTHON_GIL": "0" if changed else "1"} if self.python == "3.14t" else {}


def cases_in(file: Path) -> list[Case]:
    source, cases = file.read_text(), []
    marked = [n for n, line in enumerate(source.splitlines(), 1) if line.endswith("# here")]
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef) and (question := ast.get_docstring(node)):
            line = next((n for n in marked if n > node.lineno), 0)
            words = question.replace("@", f"{file.name}:{line}").split()
            cases.append(Case(file, node.name, words))
    return cases


def wall_ns(whoheld: Whoheld, command: list[object], env: dict[str, str]) -> int:
    settings = [f"{name}={value}" for name, value in env.items()]
    start = time.monotonic_ns()
    subprocess.run(["env", *settings, *map(str, command)], check=True, cwd=whoheld.directory)
    return time.monotonic_ns() - start


def unrecorded_ns(whoheld: Whoheld, python: object) -> int:
    """The interpreter's start and end, which a recording leaves out."""
    command = [python, "-c", "pass"]
    whole = min(wall_ns(whoheld, command, {}) for _ in range(5))
    recorded = min(whoheld.run_command(*command).report["duration_ns"] for _ in range(3))
    return max(0, whole - int(recorded))


def measure(whoheld: Whoheld, cases: list[Case], folder: Path, rounds: int) -> None:
    """Leaves a trace and a true time for each round of each case that has none yet."""
    pythons = {case.python: interpreters.find(case.python) for case in cases}
    edges = {name: unrecorded_ns(whoheld, found) for name, found in pythons.items() if found}
    for number in range(rounds):
        for case in cases:
            trace = folder / f"{case.name}-{number}"
            if case.python not in edges or trace.with_suffix(".ns").exists():
                continue
            command: list[object] = [pythons[case.python], case.file, case.name]
            traced = whoheld("run", "-o", trace, "--", *command, env=case.environment(False))
            assert traced.status == 0, traced.stderr
            true_ns = wall_ns(whoheld, [*command, "changed"], case.environment(True))
            trace.with_suffix(".ns").write_text(str(true_ns - edges[case.python]))


def judge(whoheld: Whoheld, case: Case, folder: Path) -> tuple[float, bool] | None:
    """Prints the round whose prediction is the median, beside the median of the true times."""
    times = sorted(folder.glob(f"{case.name}-*.ns"))
    if not times:
        print(f"{case.name:<24}skipped: Python {case.python} is not installed")
        return None
    true_ns = statistics.median(int(file.read_text()) for file in times)
    answers = [
        json.loads(whoheld("whatif", file.with_suffix(""), *case.question, "--json").stdout)
        for file in times
    ]
    if refusals := [answer["refusal"] for answer in answers if answer["refusal"]]:
        print(f"{case.name:<24}refused: {refusals[0]['message']}")
        return 1, False
    answer = sorted(answers, key=lambda answer: int(answer["predicted_ns"]))[len(answers) // 2]
    error = answer["predicted_ns"] / true_ns - 1
    is_inside = answer["low_ns"] <= true_ns <= answer["high_ns"]
    print(
        ROW.format(
            case.name,
            " ".join(case.question).replace(case.file.name, ""),
            f"{answer['recorded_ns'] / 1e6:.0f}",
            f"{answer['predicted_ns'] / 1e6:.0f}",
            f"{answer['low_ns'] / 1e6:.0f} to {answer['high_ns'] / 1e6:.0f}",
            f"{true_ns / 1e6:.0f}",
            f"{error:+.0%}",
            "yes" if is_inside else "no",
            answer["next"]["kind"] if answer["next"] else "",
        ).rstrip()
    )
    return abs(error), is_inside


def print_set(whoheld: Whoheld, name: str, folder: Path, scorecard: Scorecard) -> None:
    print(f"\nPredictions for the {name} programs, in milliseconds\n")
    headings = ("recorded", "predicted", "range", "true", "error", "inside", "next")
    print(ROW.format("program", "change", *headings))
    judged = (judge(whoheld, case, folder) for case in cases_in(PROGRAMS / f"{name}.py"))
    errors, inside = zip(*filter(None, judged))
    for target, figure, limit in (
        ("median error of a prediction", statistics.median(errors), targets.MEDIAN_ERROR),
        ("worst error of a prediction", max(errors), targets.WORST_ERROR),
        ("share of truths outside the range", inside.count(False) / len(inside), targets.OUTSIDE),
    ):
        print(f"{target}: {figure:.1%}, {scorecard.judge(target, name, figure, limit)}")


def run(options: argparse.Namespace, scorecard: Scorecard) -> None:
    cases = [case for name in SETS for case in cases_in(PROGRAMS / f"{name}.py")]
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        processes = Processes(Path(scratch), {})
        stack.callback(processes.close, keep_lttng=True)
        whoheld = Whoheld(options.build, PROGRAMS, processes)
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        measure(whoheld, cases, folder, options.rounds or ROUNDS)
        for name in SETS:
            print_set(whoheld, name, folder, scorecard)
