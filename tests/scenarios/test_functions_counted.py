"""`whoheld functions` and pstats, from a trace of every call."""

import json
import pstats
import statistics
from collections import defaultdict

import pytest

from bench.shares import TURNS, errors_in_shares
from support.report import only

CALLS = ["--calls"]
MOST_RUNS = 25


def listing(whoheld, trace, *flags):
    result = whoheld("functions", trace, "--json", *flags)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)


def row(found, name):
    return only([row for row in found["functions"] if row["function"] == name])


def export(whoheld, trace, *flags):
    folder = whoheld.new_trace()
    result = whoheld("export", trace, "--format", "pstats", "-o", folder, *flags)
    assert result.status == 0, result.stderr
    assert "from every call" in result.stderr
    return folder


def test_threads_and_waits(whoheld, default_python):
    run = whoheld.run(default_python, "profiles/known_shares.py", flags=CALLS)
    found = listing(whoheld, run.trace, "--thread", "cruncher", "--sort", "cumtime")
    assert found["source"] == "calls"
    assert (row(found, "descend")["ncalls"], row(found, "descend")["primitive_calls"]) == (6, 1)
    assert row(found, "heavy")["cumulative_ns"] == pytest.approx(run.truth["heavy"], rel=0.1)

    waiter = row(listing(whoheld, run.trace), "queue_up")
    assert waiter["cumulative_wait_ns"] > 0.8 * run.truth["queue_up"]
    working = pstats.Stats(str(export(whoheld, run.trace, "--no-waits") / "waiter.pstats"))
    cumtime = only([stat[3] for key, stat in working.stats.items() if key[2] == "queue_up"])
    assert cumtime * 1e9 == pytest.approx(waiter["cumulative_ns"] - waiter["cumulative_wait_ns"])

    assert listing(whoheld, run.trace, "--state", "lock_wait")["source"] == "samples"
    text = whoheld("functions", run.trace, "--filter", "descend").stdout
    assert " 6/1 " in text
    assert "ns a call" in text
    assert ", calls " in text.splitlines()[-1]


def points_for(python, chatty):
    if python.name == "3.11":
        return 7  # in some builds, how much counting slows bytecode varies that much with the code
    # Other kinds of call come as near on the whole, but scatter more than a few runs even out.
    return 3 if chatty == "of_functions" else 5


def test_corrected_shares_are_the_untraced_ones(whoheld, python):
    errors = defaultdict(list)
    # One operator is taken for slowed bytecode where counting slows that.
    left_out = "in_operator" if python.version in ((3, 10), (3, 11)) else None
    met = set()
    # A core's speed can change after a process has calibrated, and such spells last for many
    # runs. So each pair must be right in the median of some three runs in a row.
    for runs in range(1, MOST_RUNS + 1):
        run = whoheld.run(python, "profiles/tiny_calls.py", TURNS)
        for pair, error in errors_in_shares(run.truth, listing(whoheld, run.trace)).items():
            if left_out not in pair:
                errors[pair].append(error)
        medians = {pair: statistics.median(each[-3:]) for pair, each in errors.items()}
        near = {pair for pair in medians if abs(medians[pair]) < points_for(python, pair[0])}
        met |= near if runs >= 3 else set()
        if met == set(errors):
            break
    assert len(errors) >= 8
    assert not {pair: median for pair, median in medians.items() if pair not in met}
