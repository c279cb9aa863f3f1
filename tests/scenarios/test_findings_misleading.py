"""What only looks like a leak, or like a slow server, is not called one."""

import pytest

from support.findings import first_finding, names


@pytest.fixture(scope="module")
def run(module_whoheld, default_python):
    return module_whoheld.run(default_python, "findings/misleading.py")


def test_a_permit_that_another_thread_gave_back_is_not_lost(run):
    assert names(first_finding(run.report, "pool_exhausted")["culprits"]) == {"first", "second"}


def test_a_client_stays_one_when_its_listener_closes(run):
    assert run.report.findings("long_wait") == []
    assert "reading from a client of 127.0.0.1:" in run.stderr
