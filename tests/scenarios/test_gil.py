"""The GIL: the report agrees with what figures/gil.py measured itself."""

import pytest

from support.interpreters import FREE_THREADED, UNSUPPORTED, WITH_GIL
from support.needs import need_python
from support.report import assert_within, matching, share

with_gil = pytest.mark.pythons(*WITH_GIL)


@pytest.fixture(scope="module")
def run(module_whoheld, python):
    return module_whoheld.run(python, "figures/gil.py")


@with_gil
def test_thread_alone_holds_the_gil_while_it_computes(run):
    assert_within(run.report.thread("alone")["time_ns"]["gil_held"], run.truth["alone"]["held"])


@with_gil
def test_each_system_call_is_a_voluntary_switch(run):
    thread = run.report.thread("releases")
    # Starting and ending a thread takes a few more.
    assert 5000 < thread["gil_voluntary"] <= 5010
    assert thread["gil_takes"] == thread["gil_voluntary"] + thread["gil_forced"]


@with_gil
@pytest.mark.parametrize("name", ["rival-a", "rival-b"])
def test_threads_that_compute_force_each_other_off(run, name):
    thread, truth = run.report.thread(name), run.truth[name]
    assert_within(thread["time_ns"]["gil_held"], truth["held"])
    assert_within(thread["time_ns"]["gil_wait"], truth["wait"])
    assert truth["turns"] - 1 <= thread["gil_forced"] <= 1.1 * truth["turns"] + 5
    assert thread["gil_voluntary"] <= 10
    assert thread["gil_takes"] == thread["gil_voluntary"] + thread["gil_forced"]


@with_gil
def test_wait_for_a_lock_includes_the_gil_wait_that_ends_it(run):
    held, wait = run.truth["long_call"]["held"], run.truth["long_call-waiter"]["wait"]
    times = run.report.thread("long_call-waiter")["time_ns"]
    assert_within(run.report.thread("long_call")["time_ns"]["gil_held"], held)
    assert_within(times["lock_wait"] + times["gil_wait"], wait)
    assert_within(times["gil_wait"], [held[0] - (wait[1] - wait[0]), held[1] + wait[1] - wait[0]])
    assert_within(share(run.report.made_in("long_call"), "long_call-waiter")["wait_ns"], wait)


@pytest.mark.pythons(*FREE_THREADED)
def test_nobody_holds_a_disabled_gil(run):
    assert {thread["time_ns"]["gil_held"] for thread in run.report["threads"]} == {0}
    assert run.report.thread("alone")["time_ns"]["nogil_cpu"] > 0


def test_supported_version_gets_no_notice(run, python):
    assert run.report["processes"][0]["python"].startswith("{}.{}.".format(*python.version))
    assert run.report["notices"] == []


def test_unknown_version_gets_gil_and_pthread_figures_with_a_notice(whoheld, compile_c):
    python = need_python(UNSUPPORTED)
    run = whoheld.run(python, "figures/gil.py", lossless=False)
    assert matching(run.report["notices"], kind="unknown_python")
    assert python.name in run.stderr
    for name in ("alone", "rival-a", "rival-b"):
        (thread,) = matching(run.report["threads"], tid=run.truth["ids"][name])
        assert_within(thread["time_ns"]["gil_held"], run.truth[name]["held"])

    run = whoheld.run(python, "figures/native.py", compile_c("figures/native.c"), lossless=False)
    mutex = run.report.lock(kind="mutex", acquisitions=2, contentions=1)
    assert_within(mutex["wait_ns"], run.truth["mutex-waiter"]["wait"])
