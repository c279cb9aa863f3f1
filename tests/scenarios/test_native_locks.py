"""pthread locks: the report agrees with what figures/native.py measured itself."""

import pytest

from support.report import MS, assert_close, assert_waited, assert_within, share


@pytest.fixture(scope="module")
def run(module_whoheld, python, compile_c):
    return module_whoheld.run(python, "figures/native.py", compile_c("figures/native.c"))


def lock_of(run, thread):
    """The only pthread lock that it used: the GIL's, the tracer's and LTTng's must stay out."""
    used = run.report.locks_used_by(thread)
    (lock,) = [lock for lock in used if lock["kind"] in ("mutex", "rwlock")]
    return lock


@pytest.mark.parametrize(
    ("case", "kind"), [("mutex", "mutex"), ("writer", "rwlock"), ("reader", "rwlock")]
)
def test_contended_hold_and_wait(run, case, kind):
    lock, waiter = lock_of(run, case), f"{case}-waiter"
    assert lock["kind"] == kind
    assert (share(lock, case)["acquisitions"], share(lock, case)["contentions"]) == (1, 0)
    assert (share(lock, waiter)["acquisitions"], share(lock, waiter)["contentions"]) == (1, 1)
    assert_within(share(lock, case)["held_ns"], run.truth[case]["held"])
    assert_within(run.report.thread(case)["lock_held_ns"], run.truth[case]["held"])
    wait, thread = run.truth[waiter]["wait"], run.report.thread(waiter)
    assert_waited(thread, "lock_wait", wait)
    assert_within(
        share(lock, waiter)["wait_ns"], [wait[0] - thread["time_ns"]["gil_wait"], wait[1]]
    )


def test_readers_share(run):
    use = share(lock_of(run, "sharing"), "sharing-waiter")
    assert (use["acquisitions"], use["contentions"], use["wait_ns"]) == (1, 0, 0)


def test_failed_tries_and_timeouts_are_no_acquisitions(run):
    lock = lock_of(run, "giving_up")
    assert (lock["acquisitions"], lock["contentions"]) == (1, 1)
    assert (lock["failed_tries"], lock["timeouts"]) == (3, 1)
    assert_within(lock["held_ns"], run.truth["giving_up"]["held"])
    waiter = "giving_up-waiter"
    assert_waited(run.report.thread(waiter), "lock_wait", run.truth[waiter]["wait"])


def test_condition_wait_is_not_a_hold(run):
    lock = lock_of(run, "condition")
    assert lock["held_ns"] < 100 * MS
    assert (lock["contentions"], lock["wait_ns"]) == (0, 0)
    assert_waited(run.report.thread("condition"), "sync_wait", run.truth["condition"]["wait"])


def test_counts_are_exact_and_a_native_thread_has_its_os_name(run):
    lock = lock_of(run, "native-counter")
    assert lock["acquisitions"] == 400_000
    assert {use["thread"]: use["acquisitions"] for use in lock["threads"]} == dict.fromkeys(
        ["counter-0", "counter-1", "counter-2", "native-counter"], 100_000
    )
    assert run.report.thread("native-counter")["time_ns"]["gil_held"] == 0


def test_reused_address_is_a_new_lock(run):
    lock = lock_of(run, "reused_address")
    assert (lock["instances"], lock["acquisitions"]) == (25, 25)


def test_computing_without_the_gil(run):
    thread = run.report.thread("computing")
    assert_close(thread["cpu_ns"], run.truth["computing"]["cpu"])
    assert_within(thread["time_ns"]["nogil_cpu"], [100 * MS, run.truth["computing"]["cpu"]])
    assert thread["time_ns"]["blocked"] >= 95 * MS
