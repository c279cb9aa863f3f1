"""`run --time`: chosen functions."""

import statistics

import pytest

from support.calls import assert_adds_up
from support.needs import need
from support.report import assert_close, only

CALLS = {
    "__main__:nap": 9,
    "chosen:contend": 1,
    "__main__:crunch": 1,
    "__main__:Cart.total": 3,
    "__main__:Cart.static": 3,
    "__main__:Cart.size": 3,
    "__main__:Cart.hidden": 3,
    "__main__:fib": 11,
    "__main__:fails": 3,
    "__main__:numbers": 3,
    "__main__:größe": 1,
    "__main__:größe.<locals>.inner": 1,
    "__main__:Child.inherited": 1,
    "shelf:stock": 1,
    "shelf:total": 0,
    "absent:nap": 0,
}


@pytest.fixture(scope="module")
def run(module_whoheld, python):
    flags = ["--compare", *(f"--time={target}" for target in CALLS), "--time", " shelf : stock()"]
    return module_whoheld.run(python, "calls/chosen.py", flags=flags)


def test_each_target_has_its_own_calls(run):
    assert [(row["name"], row["calls"]) for row in run.report["timed"]] == list(CALLS.items())
    for row in run.report["timed"]:
        assert_adds_up(row)
        assert row["matched"] == bool(row["calls"])
        assert row["unfinished"] == 0
    assert only(run.report["timed"], name="__main__:fib")["primitive_calls"] == 1
    assert only(run.report["timed"], resumable=True)["name"] == "__main__:numbers"


def test_a_target_that_never_matched_is_reported(run):
    assert [notice["kind"] for notice in run.report["notices"]] == ["never_matched"] * 2
    assert "--time absent:nap never matched" in run.stderr


def test_statistics_are_those_that_the_program_measured(run):
    nap, naps = run.report["timed"][0], run.truth["nap"]
    assert_close(nap["total_ns"], sum(naps))
    assert_close(nap["median_ns"], statistics.median(naps))
    assert_close(nap["stdev_ns"], statistics.stdev(naps))
    assert_close(nap["min_ns"], min(naps))
    assert_close(nap["max_ns"], max(naps))
    assert_close(nap["time_ns"]["blocked"], sum(naps))
    assert nap["slowest"][0]["duration_ns"] == nap["max_ns"]


def test_time_is_divided_among_states_and_culprits(run):
    contend, crunch = run.report["timed"][1:3]
    waited = contend["time_ns"]["lock_wait"] + contend["time_ns"]["gil_wait"]
    assert_close(waited, run.truth["contend"][0])
    culprit = contend["culprits"][0]
    assert (culprit["thread"], culprit["stack"][0]["function"]) == ("hoarder", "hoard")
    assert_close(crunch["time_ns"]["nogil_cpu"], run.truth["crunch"])


def test_compare_shows_each_against_the_first(run, module_whoheld):
    nap, contend = run.report["timed"][:2]
    ratio = contend["median_ns"] / nap["median_ns"]
    assert contend["times_first"] == pytest.approx(ratio, rel=1e-4)
    change = f"{100 * (ratio - 1):+.1f}%"
    assert change in run.stderr
    assert change in module_whoheld("report", run.trace, "--compare").stdout
    assert "vs first" not in module_whoheld("report", run.trace).stdout


def test_processes_are_added_up(whoheld, default_python):
    run = whoheld.run(default_python, "calls/threads.py", flags=["--time", "__main__:step"])
    assert only(run.report["timed"], name="__main__:step")["calls"] == 60_000 + 77 + 5


@pytest.mark.parametrize("target", ["work", "app:", ":work", "a:b,c:d", "a:b:c", "a:" + "b" * 300])
def test_a_malformed_target_is_refused(whoheld, target):
    result = whoheld("run", "--time", target, "true")
    assert result.status == 2
    assert "--time takes" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--calls"], ["--time", "__main__:handle"]])
def test_greenlets_get_a_notice_where_calls_are_followed(whoheld, default_python, flags):
    need(default_python.has_module("greenlet"), "greenlet", "./dev test installs it")
    run = whoheld.run(default_python, "calls/greenlets.py", flags=flags)
    assert [notice["kind"] for notice in run.report["notices"]] == (["greenlets"] if flags else [])
