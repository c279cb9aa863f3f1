"""`run --calls`: every call of every thread."""

import json
import pstats
import sys

import pytest

from support.calls import calls_by_thread, functions
from support.needs import need_python
from support.report import MS, assert_close, matching, notices, only

# Prints the rows as JSON, since pstats files are marshalled by their own version.
CPROFILE = """
import cProfile, json, sys
profiler = cProfile.Profile()
code = compile(open(sys.argv[1]).read(), sys.argv[1], "exec")
profiler.runctx(code, {"__name__": "__main__"}, None)
profiler.create_stats()
print(json.dumps([[key, row[:2], list(row[4].items())] for key, row in profiler.stats.items()]))
"""


def own_counts(rows):
    """The counts of the program's functions, and of each call that they make."""
    counts = {}
    for function, totals, callers in rows:
        if function[0].endswith("variety.py"):
            counts[tuple(function)] = tuple(totals)
        for caller, figures in callers:
            if caller[0].endswith("variety.py") and caller[2] != "<module>":
                counts[tuple(caller), tuple(function)] = tuple(figures[:2])
    return counts


def test_counts_equal_cprofiles(whoheld, python):
    run = whoheld.run(python, "calls/variety.py", flags=["--calls"])
    assert not notices(run.report)
    folder = whoheld.directory / "pstats"
    assert whoheld("export", run.trace, "--format", "pstats", "-o", folder).status == 0
    stats = pstats.Stats(str(folder / "all.pstats"), stream=sys.stderr).stats
    ours = own_counts((key, row[:2], row[4].items()) for key, row in stats.items())

    peer = whoheld.processes.run(python, "-c", CPROFILE, whoheld.programs / "calls/variety.py")
    expected = own_counts(json.loads(peer.stdout))
    assert len(expected) > 30
    assert ours == expected


def test_threads_children_waits_and_open_calls(whoheld, python):
    run = whoheld.run(python, "calls/threads.py", flags=["--calls"])
    assert not notices(run.report)
    rows = functions(whoheld, run.trace)
    steps = calls_by_thread(rows, "step")
    assert sorted(steps.values()) == [5, 77, 10_000, 20_000, 30_000]
    assert (steps[0, "w2"], steps[1, "MainThread"]) == (20_000, 77)

    acquire = only(rows, function="acquire", own=True)
    assert acquire["cumulative_ns"] >= acquire["cumulative_wait_ns"]
    assert_close(acquire["cumulative_wait_ns"], run.truth["waited"])
    stuck = only(rows, function="stuck")
    assert stuck["cumulative_wait_ns"] > 300 * MS

    # A thread's own times add up to the time of its outermost call.
    own = matching(rows, thread="w3")
    outermost = only(own, function="_bootstrap")
    assert sum(row["self_ns"] for row in own) == pytest.approx(outermost["cumulative_ns"], rel=0.01)
    work = only(own, function="work")
    assert work["cumulative_corrected_ns"] < work["cumulative_ns"]


def test_calls_past_the_deepest_are_announced(whoheld):
    run = whoheld.run(need_python("3.13"), "calls/threads.py", "deep", flags=["--calls"])
    missed = only(run.report["notices"], kind="calls")["count"]
    rows = functions(whoheld, run.trace)
    assert calls_by_thread(rows, "dive")[0, "MainThread"] + missed == 40_001
    assert calls_by_thread(rows, "step")[0, "MainThread"] == 9


def test_a_hung_program_has_its_open_calls(whoheld, default_python):
    code = "import time\ndef hang(): time.sleep(60)\nhang()"
    flags = ["--calls", "--time=__main__:hang", "--timeout=2"]
    run = whoheld.run_command(default_python, "-c", code, flags=flags, status=124)
    assert only(functions(whoheld, run.trace), function="hang")["cumulative_ns"] > 100 * MS
    assert only(run.report["timed"], calls=0)["unfinished"] == 1


def check_own_profiler(whoheld, python, how):
    run = whoheld.run(python, "calls/own_profiler.py", how, flags=["--calls"])
    assert run.truth == 1
    assert "its own profiler" in run.stderr
    if python.version < (3, 12):
        assert notices(run.report) == {"profiler_displaced"}
    else:
        assert notices(run.report) == {"profiler_shared"}
        assert sum(calls_by_thread(functions(whoheld, run.trace), "step").values()) == 3


def test_the_programs_own_profiler_works_and_is_announced(whoheld, python):
    check_own_profiler(whoheld, python, "with_setprofile")


@pytest.mark.parametrize("name", ["system", "3.13"])
@pytest.mark.parametrize("how", ["with_cprofile", "in_thread"])
def test_so_is_one_installed_in_another_way(whoheld, name, how):
    check_own_profiler(whoheld, need_python(name), how)


def test_removing_no_profiler_loses_no_calls(whoheld, default_python):
    run = whoheld.run(default_python, "calls/own_profiler.py", "with_none", flags=["--calls"])
    assert not notices(run.report)
    assert calls_by_thread(functions(whoheld, run.trace), "step") == {(0, "MainThread"): 2}


def test_a_program_gets_the_monitoring_ids_that_it_asks_for(whoheld):
    flags = ["--calls", "--time=__main__:step"]
    run = whoheld.run(need_python("3.13"), "calls/own_profiler.py", "with_tracers_ids", flags=flags)
    assert run.truth == 1
    assert notices(run.report) == {"profiler_displaced"}


def test_a_counted_program_looks_the_same(whoheld, python):
    plain = whoheld.processes.start(python, whoheld.programs / "harm/observable.py")
    flags = ["--calls", "--time=threading:Thread.run"]
    assert whoheld.run(python, "harm/observable.py", flags=flags).stdout == plain.wait().stdout


def test_threads_that_die_inside_a_call_are_no_sign_of_a_profiler(whoheld, default_python):
    run = whoheld.run(default_python, "harm/stress.py", 2, flags=["--calls"], lossless=False)
    assert run.stdout == "200\n"
    assert "profiler_displaced" not in notices(run.report)


def test_a_runaway_recursion_stays_an_error(whoheld):
    """Early 3.9 aborts in one if an earlier RecursionError was swallowed."""
    run = whoheld.run(need_python("3.9.2"), "calls/runaway.py", flags=["--calls"])
    assert run.stdout == "50000\n"
