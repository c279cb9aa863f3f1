"""What it costs to name locks and lines in a module that makes a lock on each of its lines."""

from __future__ import annotations

import argparse
import json
import sys

from bench import targets
from bench.ratios import mean_ratio
from bench.targets import Scorecard
from support.users import as_plain_user
from support.whoheld import Whoheld

ROUNDS = 7
SMALL, LARGE = 1000, 8000
PROGRAM = "edges/big_module.py"


def times_plain(whoheld: Whoheld, lines: int) -> float:
    (plain,) = json.loads(whoheld.run_plain(sys.executable, PROGRAM, lines).stdout)
    (traced,) = whoheld.run(sys.executable, PROGRAM, lines).truth
    return float(traced / plain)


def run(options: argparse.Namespace, scorecard: Scorecard) -> None:
    with as_plain_user(options.build) as whoheld:
        rounds = [
            (times_plain(whoheld, SMALL), times_plain(whoheld, LARGE))
            for _ in range(options.rounds or ROUNDS)
        ]

    print(f"\nTimes plain, for a module that makes a lock on each line, in {len(rounds)} rounds\n")
    for lines, ratios in zip((SMALL, LARGE), zip(*rounds)):
        print(f"{f'{lines:,} lines':<20}{mean_ratio(ratios)}")
    growth = mean_ratio([large / small for small, large in rounds])
    found = scorecard.judge(
        "growth of a line's cost", "8 times the lines", growth, targets.LINE_GROWTH
    )
    print(f"{'growth':<20}{growth}   {targets.LINE_GROWTH}: {found}", flush=True)
