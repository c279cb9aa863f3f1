"""How much longer `whoheld run python -c pass` takes, from its start to its report, than plain."""

from __future__ import annotations

import argparse
import sys

from bench import targets
from bench.ratios import mean_of
from bench.stopwatch import seconds_of
from bench.targets import Scorecard
from support.users import as_plain_user
from support.whoheld import Whoheld

ROUNDS = 15
PROGRAM = [sys.executable, "-c", "pass"]


def extra_seconds(whoheld: Whoheld) -> float:
    trace = whoheld.new_trace()
    plain = seconds_of(whoheld.processes, *PROGRAM)
    traced = seconds_of(whoheld.processes, whoheld.binary, "run", "-o", trace, *PROGRAM)
    if not whoheld.report(trace)["processes"]:
        sys.exit(f"{' '.join(PROGRAM)} was not recorded.")
    return traced - plain


def run(options: argparse.Namespace, scorecard: Scorecard) -> None:
    first, second = [], []
    for _ in range(options.rounds or ROUNDS):
        # Root's daemon is shared, so only a new user can be without one.
        with as_plain_user(options.build) as whoheld:
            first.append(extra_seconds(whoheld))
            second.append(extra_seconds(whoheld))

    print(f"\nSeconds that whoheld run adds to {' '.join(PROGRAM)}, in {len(first)} rounds\n")
    for case, seconds in (("starting a daemon", first), ("with a daemon", second)):
        extra = mean_of(seconds)
        found = scorecard.judge("seconds added by whoheld run", case, extra, targets.START_SECONDS)
        print(f"{case:<20}{extra}   {targets.START_SECONDS}: {found}", flush=True)
