"""At any scale the tracer's memory is bounded, and what it leaves out is reported."""

import json

import pytest

LIMIT_KIB = 64 * 1024


def sizes(quick, full):
    return pytest.mark.parametrize(
        "count", [quick, pytest.param(full, marks=[pytest.mark.slow, pytest.mark.timeout(1200)])]
    )


@pytest.fixture
def trace(whoheld, default_python):
    def trace(what, count):
        arguments = (default_python, "harm/scale.py", what, count)
        plain = json.loads(whoheld.run_plain(*arguments, limit=500).stdout)
        run = whoheld.run(*arguments, limit=500)
        assert run.truth["peak_kib"] - plain["peak_kib"] < LIMIT_KIB
        return run.report

    return trace


def assert_every_thread_used_the_lock(report, count):
    assert {f"many-{number}" for number in range(count)} <= report.thread_names()
    assert report.lock(name="lock")["acquisitions"] == count


def test_live_threads(trace):
    assert_every_thread_used_the_lock(trace("live_threads", 2000), 2000)


@sizes(5000, 100_000)
def test_short_threads(trace, count):
    assert_every_thread_used_the_lock(trace("short_threads", count), count)


@sizes(500_000, 10_000_000)
def test_short_lived_locks(trace, count):
    lock = trace("short_locks", count).made_in("short_locks")
    assert (lock["instances"], lock["acquisitions"]) == (count, count)


def test_deep_stacks(trace):
    assert trace("deep_stacks", 1000).lock(name="lock")["timeouts"] == 1000


@sizes(10_000, 100_000)
def test_endless_code_objects(trace, count):
    report = trace("code_objects", count)
    assert report.lock(name="lock")["timeouts"] == count
