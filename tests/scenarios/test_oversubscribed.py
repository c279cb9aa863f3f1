"""More threads want to run than there are cores. The programs keep to one core."""

import pytest

from support.findings import first_finding, tags

PROGRAM = "native/crowded.py"


@pytest.fixture(scope="module")
def library(compile_c):
    return compile_c("native/team.c", ("-shared", "-fPIC", "-fopenmp"))


def test_processes_that_each_have_a_librarys_threads(whoheld, default_python, library):
    finding = first_finding(
        whoheld.run(default_python, PROGRAM, library, 2, 3).report, "oversubscribed"
    )
    assert "of 2 processes" in finding["summary"]
    assert "libgomp.so.1 made 4 of the busy threads" in finding["summary"]
    assert {party["process_name"] for party in finding["culprits"]} == {"worker-0", "worker-1"}
    assert all("COMPUTES" in tags(party["stack"]) for party in finding["culprits"])


def test_a_worker_more_than_there_are_cores_is_no_finding(whoheld, default_python, library):
    assert whoheld.run(default_python, PROGRAM, library, 2, 1).report["findings"] == []
