"""`whoheld functions` and pstats, from a trace of every call."""

import json
import pstats
import re
import statistics

import pytest

from bench.shares import BRIEF, TURNS
from support.report import only

CALLS = ["--calls"]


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


def errors_left(whoheld, python, turns, names):
    """For tiny calls, as a share of what counting added. For real work, of the uncounted time."""
    run = whoheld.run(python, "profiles/tiny_calls.py", turns, *names)
    found = listing(whoheld, run.trace)
    errors = {}
    for name, uncounted in run.truth.items():
        times = row(found, name)
        whole = times["cumulative_ns"] - uncounted if name.startswith("of_") else uncounted
        errors[name] = (times["cumulative_corrected_ns"] - uncounted) / whole
    return errors


def test_correction_takes_away_most_of_the_cost_of_counting(whoheld, python):
    """Each process has one brief trial, which a busy neighbour can spoil: hence the median.

    How near a single run comes is measured by bench/shares.py.
    """
    runs = [errors_left(whoheld, python, TURNS // 2, BRIEF) for _ in range(3)]
    for name in BRIEF:
        assert abs(statistics.median(run[name] for run in runs)) < 1 / 3, (name, runs)


def test_a_time_that_was_mostly_counting_is_marked_as_uncertain(whoheld, default_python):
    run = whoheld.run(default_python, "profiles/tiny_calls.py", TURNS, "of_recursion", "in_c")
    rows = json.loads(whoheld("functions", run.trace, "--json").stdout)["functions"]
    assert only(rows, function="fib")["self_uncertain"] is True
    lines = whoheld("functions", run.trace).stdout.splitlines()
    assert ["~" in line for line in lines if re.search(r"\bfib\b", line)] == [True]
    assert any(row["self_uncertain"] is False for row in rows)


@pytest.mark.pythons("3.11")
def test_a_loop_of_long_operators_is_not_taken_for_slowed_bytecode(whoheld, python):
    """Taken for that, it would lose a third of its time or more."""
    errors = errors_left(whoheld, python, 3000, ["in_operators"])
    assert abs(errors["in_operators"]) < 1 / 5
