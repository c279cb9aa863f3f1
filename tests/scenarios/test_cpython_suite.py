"""CPython's own tests give the same results traced as plain."""

from xml.etree import ElementTree

import pytest

from support.needs import need

LIMIT = 1500
QUICK = ["test_thread", "test_threading_local"]
SLOW = [
    *("test_threading", "test_queue", "test_concurrent_futures", "test_logging"),
    *("test_fork1", "test_signal", "test_subprocess"),
    *("test_asyncio.test_futures", "test_asyncio.test_tasks", "test_asyncio.test_locks"),
    *("test_asyncio.test_queues", "test_asyncio.test_taskgroups"),
]
SLOW_MARKS = [pytest.mark.slow, pytest.mark.timeout(2 * LIMIT)]


def outcomes(results):
    return {
        case.get("name"): [step.tag for step in case if not step.tag.startswith("system-")]
        for case in ElementTree.parse(results).iter("testcase")
    }


@pytest.mark.pythons("3.11", "3.13")
@pytest.mark.parametrize("module", QUICK + [pytest.param(name, marks=SLOW_MARKS) for name in SLOW])
def test_same_results(whoheld, python, module):
    fix = "install a later release of this version with pyenv"
    need(python.has_module(f"test.{module}"), f"{python.name}'s test.{module}", fix)
    plain_results, traced_results = whoheld.directory / "plain", whoheld.directory / "traced"
    command = [python, "-m", "test", "--verbose3", module, "--junit-xml"]
    plain = whoheld.processes.start(*command, plain_results)
    traced = whoheld.run_command(*command, traced_results, status=None, lossless=False, limit=LIMIT)
    status = plain.wait(LIMIT).status

    assert outcomes(plain_results)
    assert outcomes(traced_results) == outcomes(plain_results), traced.stdout + traced.stderr
    assert traced.status == status, traced.stdout + traced.stderr
