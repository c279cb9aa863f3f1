"""C11's mtx_t and cnd_t: the report agrees with what figures/c11.py measured itself."""

import pytest

from support.report import MS, assert_waited, assert_within, share


@pytest.fixture(scope="module")
def run(module_whoheld, default_python):
    return module_whoheld.run(default_python, "figures/c11.py")


def use_by(run, thread):
    (lock,) = run.report.locks_used_by(thread, kind="mtx_t")
    return share(lock, thread)


def test_a_wait_is_timed_and_charged_to_the_holder(run):
    assert_within(use_by(run, "contended")["held_ns"], run.truth["contended"]["held"])
    waiter = "contended-waiter"
    assert_waited(run.report.thread(waiter), "lock_wait", run.truth[waiter]["wait"])
    pairs = {
        (row["holder"], row["waiter"]) for row in run.report["blocked_by"] if row["kind"] == "mtx_t"
    }
    assert pairs == {("contended", waiter), ("giving_up", "giving_up-waiter")}


def test_reentries_tries_and_timeouts_are_no_acquisitions(run):
    holder, waiter = use_by(run, "giving_up"), use_by(run, "giving_up-waiter")
    assert (holder["acquisitions"], holder["reentries"]) == (1, 1)
    assert (waiter["acquisitions"], waiter["failed_tries"], waiter["timeouts"]) == (0, 1, 1)


def test_a_condition_wait_is_not_a_hold(run):
    assert use_by(run, "condition")["held_ns"] < 100 * MS
    assert_waited(run.report.thread("condition"), "sync_wait", run.truth["condition"]["wait"])


def test_another_library_with_these_names_is_left_alone(whoheld, default_python, compile_c):
    code = "import ctypes; print(ctypes.CDLL(None).mtx_lock(ctypes.create_string_buffer(64)))"
    preload = f"{whoheld.preload['LD_PRELOAD']}:{compile_c('edges/other_threads_h.c')}"
    result = whoheld.processes.run(default_python, "-c", code, env={"LD_PRELOAD": preload})
    assert result.stdout == "1\n"
