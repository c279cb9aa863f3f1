"""Lock and RLock: the report agrees with what figures/locks.py measured itself."""

import pytest

from support.interpreters import WITH_GIL
from support.report import MS, assert_waited, assert_within, share

CONTENDED = {
    "lock": "Lock",
    "rlock": "RLock",
    "with_statement": "Lock",
    "aliases": "Lock",
    "subclassed": "RLock",
}


@pytest.fixture(scope="module")
def run(module_whoheld, python):
    return module_whoheld.run(python, "figures/locks.py")


@pytest.mark.parametrize("case", CONTENDED)
def test_contended_hold_and_wait(run, case):
    lock, waiter = run.report.made_in(case), f"{case}-waiter"
    assert (lock["kind"], lock["acquisitions"], lock["contentions"]) == (CONTENDED[case], 2, 1)
    assert_within(share(lock, case)["held_ns"], run.truth[case]["held"])
    assert_within(run.report.thread(case)["lock_held_ns"], run.truth[case]["held"])
    assert share(lock, case)["wait_ns"] == 0
    assert_within(share(lock, waiter)["wait_ns"], run.truth[waiter]["wait"])
    assert_waited(run.report.thread(waiter), "lock_wait", run.truth[waiter]["wait"])


def test_failed_tries_and_timeouts_are_no_acquisitions(run):
    lock = run.report.made_in("giving_up")
    assert (lock["acquisitions"], lock["contentions"]) == (1, 2)
    assert (lock["failed_tries"], lock["timeouts"]) == (6, 2)
    assert_within(lock["wait_ns"], run.truth["giving_up-waiter"]["wait"])
    assert_within(lock["held_ns"], run.truth["giving_up"]["held"])
    assert share(lock, "giving_up-waiter")["held_ns"] == 0


def test_reentry_is_part_of_one_hold(run):
    lock = run.report.made_in("reentry")
    assert (lock["acquisitions"], lock["reentries"], lock["contentions"]) == (1, 6, 0)
    assert_within(lock["held_ns"], run.truth["reentry"]["held"])


def test_release_by_another_thread_ends_the_hold(run):
    lock, held = run.report.made_in("handed_over"), run.truth["handed_over"]["held"]
    assert (lock["acquisitions"], lock["foreign_releases"]) == (1, 1)
    assert_within(share(lock, "handed_over")["held_ns"], held)
    assert_within(run.report.thread("handed_over")["lock_held_ns"], held)


def test_condition_wait_is_neither_a_hold_nor_contention(run):
    lock, truth = run.report.made_in("condition_wait"), run.truth["condition_wait"]
    assert (lock["contentions"], lock["wait_ns"]) == (0, 0)
    assert_within(lock["held_ns"], truth["held"])
    assert_waited(run.report.thread("condition_wait"), "sync_wait", truth["wait"])


def test_nested_holds_count_once_for_the_thread(run):
    held = run.truth["nested"]["held"]
    assert_within(run.report.made_in("nested", kind="Lock")["held_ns"], held)
    assert_within(run.report.made_in("nested", kind="RLock")["held_ns"], held)
    assert_within(run.report.thread("nested")["lock_held_ns"], held)


def test_reused_address_is_a_new_lock(run):
    first, second = run.report.made_in("first_tenant"), run.report.made_in("second_tenant")
    assert (first["instances"], first["acquisitions"], first["contentions"]) == (2000, 2000, 0)
    assert (second["instances"], second["acquisitions"], second["contentions"]) == (2000, 4000, 0)
    thread = run.report.thread("reused_address")
    assert first["held_ns"] < thread["end_ns"] - thread["start_ns"] - 250 * MS


@pytest.mark.parametrize("kind", ["Lock", "RLock"])
def test_counts_are_exact(run, kind):
    lock = run.report.made_in("counted", kind=kind)
    assert lock["acquisitions"] == 80_000
    assert [share(lock, f"counter-{n}")["acquisitions"] for n in range(4)] == [20_000] * 4


def test_lock_taken_back_by_a_condition_is_counted_exactly(run):
    lock = run.report.made_in("taking_turns")
    assert [share(lock, f"player-{side}")["acquisitions"] for side in range(2)] == [4000] * 2


@pytest.mark.pythons(*WITH_GIL)
def test_no_wait_for_a_python_lock_passes_for_the_interpreters_own(run):
    # Those that a thread meets as it ends have no site.
    internal = [lock for lock in run.report["locks"] if lock["kind"] == "internal_lock"]
    assert [lock["site"] for lock in internal if lock["site"]] == []


def test_lock_passed_to_a_thread_has_its_parameters_name(run):
    assert run.report.made_in("passed_on")["name"] == "turnstile"


def test_wait_for_a_familiar_lock_is_seen_whole(run):
    lock = run.report.made_in("familiar")
    assert (lock["acquisitions"], lock["contentions"]) == (2002, 1)
    assert_within(lock["wait_ns"], run.truth["familiar-waiter"]["wait"])
    assert_within(share(lock, "familiar")["held_ns"], run.truth["familiar"]["held"])
