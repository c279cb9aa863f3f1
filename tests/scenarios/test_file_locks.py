"""Locks on files and databases, whose holder is a thread, a traced process or a stranger."""

from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.findings import tags
from support.report import only

PROGRAM = "findings/file_locks.py"
WAYS = ["flock", "shared", "polled", "described", "journal", "wal", "reader", "exclusive"]
# A process's threads share a lock by lockf, and the kernel names nobody for that of a description.
TRACED = [f"{way}_thread" for way in WAYS] + [f"{way}_child" for way in [*WAYS, "lockf"]]
STRANGERS = [f"{way}_stranger" for way in ("flock", "polled", "lockf", "journal", "wal", "reader")]


def trace(whoheld, python, *cases, **options):
    """Each run has a folder of its own, for the files."""
    folder = whoheld.new_trace()
    folder.mkdir()
    return whoheld.run(python, PROGRAM, *cases, cwd=folder, **options)


def group_of(case):
    """The locks of one line are one resource, and no call tells which database a thread awaits."""
    is_settled_within = case in ("journal_thread", "wal_thread", "exclusive_thread")
    return case if is_settled_within else case.split("_")[1]


@pytest.fixture(scope="module")
def runs(module_whoheld, default_python):
    """The programs mostly sleep, so they run side by side."""

    def run(group):
        cases = [case for case in TRACED + STRANGERS if group_of(case) == group]
        return dict.fromkeys(cases, trace(module_whoheld, default_python, *cases))

    with ThreadPoolExecutor(3) as pool:
        return ChainMap(*pool.map(run, {group_of(case) for case in TRACED + STRANGERS}))


def finding_for(run, case):
    def has_victim(finding):
        return any(party["thread"] == f"{case}-waiter" for party in finding["victims"])

    return only([row for row in run.report.findings("lock_contention") if has_victim(row)])


def check_wait(run, case):
    """A loop's first sleep, and what a statement does besides waiting, are not part of it."""
    finding = finding_for(run, case)
    victim = only(finding["victims"])
    assert case.split("_")[0].upper() in tags(victim["stack"])
    assert 0.5 < victim["time_ns"] / run.truth[case]["wait_ns"] <= 1.05
    return finding


def check_holder(run, case):
    finding = check_wait(run, case)
    culprit = only(finding["culprits"])
    assert case in (culprit["thread"], culprit["process_name"])
    assert "HOLDS" in tags(culprit["stack"])
    assert finding["activity"] == "sleep"


@pytest.mark.parametrize("case", TRACED)
def test_a_traced_holder_is_named_with_its_line(runs, case):
    check_holder(runs[case], case)


@pytest.mark.parametrize("case", STRANGERS)
def test_a_stranger_is_named_by_its_process(runs, case):
    finding = check_wait(runs[case], case)
    culprit = only(finding["culprits"])
    assert (culprit["pid"], culprit["process"]) == (runs[case].truth[case]["pid"], None)
    assert culprit["thread"].startswith("python")
    assert "is not traced" in finding["summary"]


def test_a_stranger_is_on_the_page(module_whoheld, runs):
    case = STRANGERS[0]
    page = module_whoheld("export", runs[case].trace, "--format", "html", "-o", "-")
    assert f"(process {runs[case].truth[case]['pid']})" in page.stdout


@pytest.fixture(scope="module")
def own_way(module_whoheld, default_python):
    cases = ["two_connections", "leaked_to_a_child"]
    return trace(module_whoheld, default_python, *cases, flags=["--verbatim"])


def test_a_path_is_shown_only_if_asked(module_whoheld, own_way):
    def paths(report):
        return {lock["name"].rpartition("/")[2] for lock in report["locks"]} & {"leaked", "own"}

    assert paths(own_way.report) == set()
    assert paths(module_whoheld.report(own_way.trace, "--verbatim")) == {"leaked", "own"}


def test_a_program_in_its_own_way(own_way):
    twice = finding_for(own_way, "two_connections")
    assert "SECOND" in tags(only(twice["victims"])["stack"])
    assert "WAL" in tags(only(twice["culprits"])["stack"])
    assert "the same thread" in twice["summary"]
    leaked = finding_for(own_way, "leaked_to_a_child")
    assert "LEAKED" in tags(only(leaked["victims"])["stack"])
    assert "forked" in leaked["advice"]


def test_deadlocks(whoheld, default_python):
    cases = ["crossed_processes", "crossed_threads", "locked_twice"]
    run = trace(whoheld, default_python, *cases, flags=["--timeout", 2], status=None)
    rings = [
        sorted(
            party["process_name"] if party["process"] else party["thread"]
            for party in finding["culprits"]
        )
        for finding in run.report.findings("deadlock")
    ]
    assert sorted(rings) == [["east", "west"], ["locked_twice-waiter"], ["north", "south"]]


def test_look_alikes(whoheld, default_python):
    run = trace(whoheld, default_python, "kept_for_life", "readers_beside_a_writer", "own_files")
    locks = [lock for lock in run.report["locks"] if lock["kind"] in ("flock", "range_lock")]
    assert run.report["findings"] == []
    assert {lock["wait_ns"] for lock in locks} == {0}


@pytest.mark.slow
def test_each_python_sleeps_and_locks_in_a_known_way(whoheld, python):
    cases = ["flock_thread", "polled_thread", "wal_thread", "journal_child"]
    run = trace(whoheld, python, *cases)
    for case in cases:
        check_holder(run, case)
