"""`whoheld dump`, on processes that were started without the preload."""

import json
import os
import re
import signal

import pytest

from support.capture import state_of
from support.findings import first_finding, names, tags
from support.processes import wait_until
from support.report import MS, Report, matching, only


def start(whoheld, python, situation, **options):
    program = whoheld.programs / "sampled/stuck.py"
    process = whoheld.processes.start(python, program, situation, "--key=s3cret", **options)
    process.wait_for_line("ready")
    return process


def dump(whoheld, process):
    result = whoheld("dump", "--pid", process.pid, "--json")
    assert result.status == 0, result.stderr
    report = Report(json.loads(result.stdout))
    report.check()
    assert report["estimated"]
    assert not report["partial"], report["notices"]
    return report


@pytest.mark.pythons("system", "3.9", "3.14t")
def test_a_cycle_of_plain_locks_among_a_hundred_threads(whoheld, python):
    report = dump(whoheld, start(whoheld, python, "crowd"))
    finding = first_finding(report, "deadlock")
    assert names(finding["culprits"]) == {"deposit", "audit"}
    assert names(finding["victims"]) == {"latecomer"}
    for edge in finding["edges"]:
        assert (tags(edge["hold_stack"]), tags(edge["want_stack"])) == ({"TAKES"}, {"WANTS"})
    assert "inferred" in finding["summary"]

    def holders(thread):
        actor = only(report["actors"], thread=thread)
        return [(holder["thread"], holder["evidence"]) for holder in actor["holders"]]

    assert holders("deposit") == [("audit", "inferred")]
    assert holders("searcher") == [("indexer", "read")]
    assert len(matching(report["actors"], doing="waits for an item of jobs")) == 100
    assert max(actor["seen_ns"] or 0 for actor in report["actors"]) <= report["duration_ns"]
    assert only(report["actors"], thread="deposit")["seen_ns"] >= 300 * MS


def test_the_text_folds_what_is_alike_and_gives_nothing_away(whoheld, default_python):
    """The process has the preload, whose own threads are no part of the program."""
    process = start(whoheld, default_python, "crowd", env=whoheld.preload)
    text = whoheld("dump", "--pid", process.pid).stdout
    assert text.startswith("whoheld dump: 106 threads in 1 process")
    assert text.index("1. deadlock") < text.index("GIL: free") < text.index("Thread MainThread")
    assert re.search(r"^100 threads: worker-0, ", text, re.MULTILINE)
    assert "held by audit (inferred), taken at stuck.py:" in text
    assert "threading.Event().wait(" in text
    assert [word for word in ("hunter2", "s3cret", "token-in-source") if word in text] == []
    assert "s3cret" in whoheld("dump", "--pid", process.pid, "--verbatim", "--json").stdout


def test_a_title_is_not_recorded(whoheld, default_python):
    process = start(whoheld, default_python, "titled")
    trace = whoheld.directory / "trace"
    result = whoheld("record", "--pid", process.pid, "--duration", "0.5", "-o", trace)
    assert result.status == 0, result.stderr
    recorded = b"".join(path.read_bytes() for path in trace.rglob("*") if path.is_file())
    assert b"reaper" in recorded
    assert b"hush" not in recorded


@pytest.mark.parametrize(
    ("situation", "kind", "words"),
    [
        ("tasks", "deadlock", "transfer holds"),
        ("processes", "deadlock", "child holds"),
        ("killed", "hang", "but second waits too"),
        ("pipe", "deadlock", "head (process"),
        ("pool", "deadlock", "waits for a task that is still queued"),
        ("leak", "hang", "Its holder cannot be told from outside"),
    ],
)
def test_what_is_stuck_for_good(whoheld, default_python, situation, kind, words):
    report = dump(whoheld, start(whoheld, default_python, situation))
    assert words in first_finding(report, kind)["summary"]


@pytest.mark.parametrize("situation", ["idle", "busy"])
def test_a_healthy_service_has_no_hang_and_no_all_clear(whoheld, default_python, situation):
    result = whoheld("dump", "--pid", start(whoheld, default_python, situation).pid)
    assert result.status == 0, result.stderr
    assert not re.search(r"^\d\. (deadlock|hang)", result.stdout, re.MULTILINE), result.stdout
    assert "does not rule one out" in result.stdout or "\n1. " in result.stdout


def test_a_lock_that_is_a_signal_is_no_deadlock(whoheld, default_python):
    process = start(whoheld, default_python, "signalled")
    result = whoheld("record", "--pid", process.pid, "--duration", "1", "-o", "trace")
    assert "sleeper" in result.stdout, result.stderr
    assert not re.search(r"^\d\. (deadlock|hang)", result.stdout, re.MULTILINE), result.stdout


def test_the_title_counts_only_the_threads_that_are_listed(whoheld, default_python):
    process = start(whoheld, default_python, "passing")
    text = whoheld("dump", "--pid", process.pid, "--unfold").stdout
    listed = len(re.findall(r"^Thread ", text, re.MULTILINE))
    assert text.startswith(f"whoheld dump: {listed} thread"), text


def test_a_stopped_process_is_read_and_left_stopped(whoheld, default_python):
    process = start(whoheld, default_python, "idle")
    os.kill(process.pid, signal.SIGSTOP)
    wait_until(lambda: state_of(process.pid) == "T", "it to stop")
    text = whoheld("dump", "--pid", process.pid).stdout
    assert state_of(process.pid) == "T"
    os.kill(process.pid, signal.SIGKILL)
    assert f"kill -CONT {process.pid}" in text
    assert "Thread worker" in text


@pytest.mark.skipif(os.geteuid() != 0, reason="it mounts a folder")
def test_a_container_is_quoted_from_its_own_files(whoheld, default_python):
    folder = whoheld.directory / "app"
    folder.mkdir()
    program = whoheld.programs / "sampled/stuck.py"
    # A file is quoted only if it is older than its process, by the kernel's ticks.
    script = 'mount -t tmpfs tmpfs "$0"; cp "$1" "$0"; sleep 0.02; "$2" "$0/stuck.py" leak; true'
    namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    process = whoheld.processes.start(
        *namespaces, "sh", "-c", script, folder, program, default_python
    )
    process.wait_for_line("ready")
    (actor,) = dump(whoheld, process)["actors"]
    process.popen.kill()
    assert actor["stack"][0]["source"] == "with accounts_lock:"
    assert actor["pid"] == actor["tid"] > 10, "the ids are those of the host"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [([], 2, "--pid PID"), (["123"], 2, "--pid PID"), (["--pid", 2**30], 1, "no running process")],
)
def test_bad_pids(whoheld, arguments, status, words):
    result = whoheld("dump", *arguments)
    assert result.status == status
    assert words in result.stderr
