"""Threads' names, lives and CPU time, as figures/threads.py knows them."""

import pytest

from support.report import MS, assert_close, assert_within, only

ODD_NAME = 'работник "七" 🧵, whose name is longer than the OS allows'


@pytest.fixture(scope="module")
def run(module_whoheld, python):
    return module_whoheld.run(python, "figures/threads.py")


@pytest.mark.parametrize(
    "name", ["MainThread", "by-itself", "by-another", pytest.param(ODD_NAME, id="odd")]
)
def test_thread_has_its_latest_python_name(run, name):
    assert only(run.report["threads"], tid=run.truth["ids"][name])["name"] == name


def test_report_has_the_programs_threads_and_no_others(run):
    tids = [thread["tid"] for thread in run.report["threads"]]
    assert sorted(tids) == sorted(set(run.truth["ids"].values()))


def test_life_and_cpu_time(run):
    thread, inside = run.report.thread("mortal"), run.truth["mortal"]
    outside = run.truth["lifetime"]
    life = [inside["died"] - inside["born"], outside["after"] - outside["before"]]
    assert_within(thread["end_ns"] - thread["start_ns"], life)
    assert_close(thread["cpu_ns"], inside["cpu"])
    assert run.report.thread("lifetime")["start_ns"] < thread["start_ns"]


def test_daemon_threads_last_until_exit_with_their_open_hold_and_wait(run):
    holder, waiter = run.report.thread("daemon-holder"), run.report.thread("daemon-waiter")
    starter = run.report.thread("daemons")
    for thread, open_ns in [
        (holder, holder["lock_held_ns"]),
        (waiter, waiter["time_ns"]["lock_wait"]),
    ]:
        assert thread["end_ns"] >= starter["end_ns"] - 5 * MS
        starting = thread["time_ns"]["gil_wait"] + thread["core_wait_ns"]
        life = thread["end_ns"] - thread["start_ns"]
        assert_within(open_ns, [life - starting, life])
    lock = run.report.made_in("daemons")
    assert (lock["acquisitions"], lock["contentions"]) == (1, 1)
    assert_close(lock["wait_ns"], waiter["time_ns"]["lock_wait"])
