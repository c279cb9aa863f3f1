"""How near corrected times come to the truth: shares.py WHOHELD PYTHON...

For each function of tiny calls against each of real work, this prints how many points the first's
share of their corrected time is from its uncounted share: the median of some runs, and their range.
A loop of long operators is known only by samples, so it has longer runs of its own.
"""

from __future__ import annotations

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[1] / "scenarios" / "programs" / "profiles" / "tiny_calls.py"
TURNS = 60
RUNS = 9
BRIEF = ["of_functions", "of_recursion", "of_generator", "of_builtins"]
BRIEF += ["in_bytecode", "in_c", "in_operator"]
LONG_TURNS = 2000
LONG = ["of_functions", "in_operators"]

Pair = tuple[str, str]


def share(times: dict[str, int], first: str, second: str) -> float:
    return 100 * times[first] / (times[first] + times[second])


def errors_in_shares(truth: dict[str, int], listing: dict[str, Any]) -> dict[Pair, float]:
    corrected = {row["function"]: row["cumulative_corrected_ns"] for row in listing["functions"]}
    chatty = [name for name in truth if name.startswith("of_")]
    solid = [name for name in truth if name.startswith("in_")]
    return {
        pair: share(corrected, *pair) - share(truth, *pair)
        for pair in itertools.product(chatty, solid)
    }


def measure(whoheld: str, python: str, turns: int, names: list[str]) -> dict[Pair, float]:
    with tempfile.TemporaryDirectory(prefix="whoheld-shares-") as folder:
        trace = f"{folder}/trace"
        run = [whoheld, "run", "-o", trace, python, str(PROGRAM), str(turns), *names]
        truth = subprocess.run(run, check=True, capture_output=True).stdout
        listing = subprocess.check_output([whoheld, "functions", trace, "--json"])
    return errors_in_shares(json.loads(truth), json.loads(listing))


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for python in sys.argv[2:]:
        print(python)
        runs = [
            measure(sys.argv[1], python, TURNS, BRIEF)
            | measure(sys.argv[1], python, LONG_TURNS, LONG)
            for _ in range(RUNS)
        ]
        for pair in runs[0]:
            errors = sorted(run[pair] for run in runs)
            spread = f"{errors[0]:+.1f} to {errors[-1]:+.1f}"
            print(f"  {pair[0]:14}{pair[1]:14}{statistics.median(errors):+5.1f}  ({spread})")


if __name__ == "__main__":
    main()
