"""Out of the ordinary, a report says what is so, or that it does not know."""

import os
import re

import pytest

from support.findings import FOLDER, first_finding, names, on, tags
from support.interpreters import SUPPORTED
from support.needs import need, need_python
from support.report import MS, assert_close, matching, only

LOCK, POOL = "lock_contention", "pool_exhausted"


def trace(whoheld, python, *arguments):
    return whoheld.run(python, "findings/odd_holders.py", *arguments).report


@pytest.mark.parametrize("version", on(SUPPORTED, "ended"))
def test_a_holder_that_ended(whoheld, version):
    report = trace(whoheld, need_python(version), "ended")
    finding = first_finding(report, LOCK)
    assert finding["summary"].startswith("holder ended with")
    assert "Release it on every path" in finding["advice"]
    lock = report.lock(name=finding["resource"]["name"])
    assert lock["held_estimated"]
    assert_close(lock["held_ns"], finding["cost_ns"])


@pytest.mark.parametrize(
    ("name", "activity"),
    [("empty_poll", "sleep"), ("unlisted_call", "unknown"), ("after_setuid", "sleep")],
)
def test_what_the_holder_was_doing(whoheld, default_python, name, activity):
    need(name != "after_setuid" or os.geteuid() == 0, "root", "run the tests as root")
    finding = first_finding(trace(whoheld, default_python, name), LOCK)
    assert finding["activity"] == activity
    assert ("unknown" in finding["advice"]) == (activity == "unknown")
    assert "lacked a core" not in finding["advice"]


def test_a_stop_is_not_the_holders_doing(whoheld, default_python):
    report = trace(whoheld, default_python, "stopped")
    finding = first_finding(report, LOCK)
    assert finding["activity"] == "sleep"
    assert "the whole process was stopped" in finding["summary"]
    assert "lacked a core" not in finding["advice"]
    assert 750 * MS <= only(report["processes"])["stopped_ns"] <= finding["cost_ns"]
    doing = only(report["blocked_by"], kind="Lock", holder="holder")["holder_doing"]
    assert doing["sleep"] > 0.8 and "io" not in doing


def test_a_stop_is_no_backlog(whoheld, default_python):
    report = trace(whoheld, default_python, "stopped_executor")
    assert only(report["queues"], kind="ThreadPoolExecutor")["stays"]["longest_ns"] > 700 * MS
    assert report["findings"] == []


def test_the_line_named_is_one_that_did_what_is_said(whoheld, default_python):
    summary = first_finding(trace(whoheld, default_python, "mostly_asleep"), LOCK)["summary"]
    file, line = re.search(r"while sleeping at (\S+):(\d+)", summary).groups()
    assert (FOLDER / file).read_text().splitlines()[int(line) - 1].endswith("# SLEEP")


def test_threads_of_one_name_are_counted(whoheld, default_python):
    summary = first_finding(trace(whoheld, default_python, "namesakes"), LOCK)["summary"]
    assert summary.startswith("3 threads named worker held")


def test_a_borrower_that_ended(whoheld, default_python):
    finding = first_finding(trace(whoheld, default_python, "leaked_loan"), POOL)
    assert finding["summary"].startswith("borrower ended without giving back")


def test_a_borrower_in_another_process_is_named_by_its_pid(whoheld, default_python):
    finding = first_finding(trace(whoheld, default_python, "borrower_elsewhere"), POOL)
    borrower = finding["culprits"][0]
    assert borrower["pid"] != finding["pid"]
    assert f"MainThread of process {borrower['pid']}" in finding["summary"]


def test_a_crowd_of_borrowers_is_counted_whole(whoheld, default_python):
    finding = first_finding(trace(whoheld, default_python, "crowd_of_borrowers"), POOL)
    assert len(finding["culprits"]) + finding["more_culprits"] == 600


def test_a_holder_in_another_process_is_unknown(whoheld, default_python):
    finding = first_finding(trace(whoheld, default_python, "other_process"), LOCK)
    assert finding["culprits"] == []
    assert len(finding["victims"]) == 2
    assert finding["advice"].startswith("The holder is unknown. It may be in another process")


def test_a_cancelled_wait_has_its_mutex_again(whoheld, default_python, compile_c):
    report = trace(whoheld, default_python, "cancelled", compile_c("findings/cancelled.c"))
    finding = first_finding(report, LOCK)
    assert (names(finding["culprits"]), finding["activity"]) == ({"holder"}, "sleep")


@pytest.mark.parametrize(
    ("kind", "unlocks"), [(0, 1), (3, 1), (2, 0)], ids=["normal", "adaptive", "checked"]
)
def test_an_unlock_by_another_thread(whoheld, default_python, kind, unlocks):
    report = trace(whoheld, default_python, "unlocked_by_another", kind)
    assert report.made_in("unlocked_by_another", kind="mutex")["foreign_releases"] == unlocks


def test_a_crowd_of_culprits_is_counted_whole(whoheld, default_python):
    report = trace(whoheld, default_python, "crowd")
    finding = first_finding(report, LOCK)
    blamed = matching(report["blocked_by"], name=finding["resource"]["name"])
    named_ns = sum(culprit["time_ns"] for culprit in finding["culprits"])
    assert named_ns + finding["more_culprits_ns"] >= 0.9 * sum(row["time_ns"] for row in blamed)
    assert len(finding["culprits"]) + finding["more_culprits"] >= 300


@pytest.mark.parametrize(
    ("version", "method"), on(SUPPORTED, "fork", "fork") + on(SUPPORTED, "spawn", "spawn")
)
def test_a_process_queue_is_full_and_has_no_known_depth(whoheld, version, method):
    run = whoheld.run(need_python(version), "findings/process_queue.py", method)
    finding = first_finding(run.report, "queue_full")
    assert "VICTIM" in tags(only(finding["victims"])["stack"])
    assert "CULPRIT" in tags(only(finding["culprits"])["stack"])
    assert 0.8 <= finding["cost_ns"] / (run.truth["lost_s"] * 1000 * MS) <= 1
    assert {(queue["kind"], queue["max_depth"]) for queue in run.report["queues"]} == {
        ("process_queue", None)
    }
