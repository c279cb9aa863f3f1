"""Native code that throws, is cancelled or fails inside a hook does what it does untraced."""

import errno

import pytest

from support.report import matching

RESULTS = {
    "throw_in_a_static": 302,
    "throw_in_a_once": 302,
    "cancel_in_both": 1,
    "fail_at_a_futex": (errno.ETIMEDOUT * 1000 + errno.EAGAIN) * 1000 + errno.EFAULT,
    "sleep_after_a_cancelled_sleep": 0,
    "close_a_locked_pipe": 0,
    "compute_with_no_environment": 0,
}


@pytest.fixture(scope="module")
def run(module_whoheld, default_python, compile_c):
    library = compile_c("harm/mishaps.cc", flags=("-shared", "-fPIC", "-lstdc++"))
    return module_whoheld.run(default_python, "harm/mishaps.py", library, *RESULTS)


def test_results_are_unchanged(run):
    assert run.truth == RESULTS


@pytest.mark.parametrize("kind", ["static_guard", "once"])
def test_an_initialiser_that_throws_is_still_waited_for(run, kind):
    assert sum(lock["contentions"] for lock in matching(run.report["locks"], kind=kind)) > 0
    assert not run.report.findings("deadlock")


def test_a_cancelled_sleeper_takes_no_later_post(run):
    syncs = matching(run.report["syncs"], kind="native_sync")
    assert matching([row for sync in syncs for row in sync["hand_offs"]], waker="poster")
