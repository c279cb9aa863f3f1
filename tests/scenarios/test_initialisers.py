"""C++'s static guards, call_once and futures, and futexes that a library waits on by itself."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.findings import first_finding, names, tags
from support.report import matching, only

PROGRAM = "native/waits.py"
WITH_AN_OWNER = {"guarded": "static_guard", "once": "once", "inheriting": "pi_futex"}
WITHOUT = ["futex", "promised"]


@pytest.fixture(scope="module")
def library(compile_c):
    return compile_c("native/waits.cpp")


@pytest.fixture(scope="module")
def run(module_whoheld, default_python, library):
    return module_whoheld.run(
        default_python, PROGRAM, library, "slow", *WITH_AN_OWNER, *WITHOUT, "again", "counted"
    )


@pytest.fixture(scope="module")
def stuck(module_whoheld, default_python, library):
    """A process that is stuck with the GIL has room for one case, so they run side by side."""

    def report(name):
        options = {"flags": ["--timeout", 2], "status": None}
        return module_whoheld.run(default_python, PROGRAM, library, "stuck", name, **options).report

    cases = [*WITH_AN_OWNER, *WITHOUT]
    with ThreadPoolExecutor(len(cases)) as pool:
        return dict(zip(cases, pool.map(report, cases)))


@pytest.mark.parametrize(("name", "kind"), WITH_AN_OWNER.items())
def test_a_slow_owner_is_the_culprit(run, name, kind):
    finding = only([row for row in run.report["findings"] if row["resource"]["kind"] == kind])
    assert "WORKS" in tags(only(finding["culprits"], thread=f"{name}-first")["stack"])
    assert "WAITS" in tags(only(finding["victims"], thread=f"{name}-second")["stack"])
    assert 0.5 < finding["cost_ns"] / run.truth[name] <= 1.05


@pytest.mark.parametrize("name", WITHOUT)
def test_a_plain_futex_is_followed_to_its_waker_and_not_judged(run, name):
    hand_offs = [
        row for sync in matching(run.report["syncs"], kind="futex") for row in sync["hand_offs"]
    ]
    assert only(hand_offs, thread=f"{name}-second")["waker"] == f"{name}-first"
    assert not any(f"{name}-second" in names(row["victims"]) for row in run.report["findings"])


def test_a_futex_that_was_released_as_a_mutex_is_one_from_then_on(run):
    finding = only(
        [row for row in run.report["findings"] if row["resource"]["kind"] == "futex_lock"]
    )
    assert "WORKS" in tags(only(finding["culprits"], thread="again-first")["stack"])
    assert finding["activity"] == "sleep"
    assert finding["resource"]["name"] == "demo::TABLE (waits.so)"
    assert names(finding["victims"]) == {"again-second"}


def test_a_counter_is_no_mutex(run):
    assert run.report.locks_used_by("counted-second", kind="futex_lock") == []


@pytest.mark.parametrize("name", [*WITH_AN_OWNER, *WITHOUT])
def test_to_wait_with_the_gil_is_a_deadlock(stuck, name):
    finding = first_finding(stuck[name], "deadlock")
    assert names(finding["culprits"]) == {f"{name}-first", f"{name}-second"}
    assert "WAITS" in tags(only(finding["culprits"], thread=f"{name}-second")["stack"])
