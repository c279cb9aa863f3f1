"""However busy a process is, it writes at a bounded rate, and its totals stay exact."""

import signal

import pytest

from support.report import assert_close, notices, only

CROWDS = "harm/crowds.py"
# The budgets of docs/contributing/events.md.
BYTES_A_SECOND = (256 + 128) * 1024
SAVED_BYTES = 512 * 1024
BYTES_A_THREAD = 150


def assert_within_budget(run):
    size = sum(file.stat().st_size for file in run.trace.rglob("*") if file.is_file())
    # A keyframe is paid for afterwards, so the last full one and the last other come on top.
    allowed = BYTES_A_SECOND * run.report["duration_ns"] / 1e9 + 3 * SAVED_BYTES
    assert size < allowed + BYTES_A_THREAD * len(run.report["threads"])
    assert not run.report["partial"]
    assert notices(run.report) <= {"thinned", "no_end"}


@pytest.mark.parametrize(("shape", "threads"), [("one_lock", 200), ("many_stacks", 50)])
def test_a_crowd_on_one_lock(whoheld, default_python, shape, threads):
    run = whoheld.run(default_python, CROWDS, shape, threads, 3)
    assert_within_budget(run)
    assert only(run.report["notices"], kind="thinned")["count"] > 0
    lock = run.report.lock(name="lock")
    turns = {f"many-{number}": count for number, count in enumerate(run.truth["turns"]) if count}
    assert {row["thread"]: row["acquisitions"] for row in lock["threads"]} == turns
    assert lock["unattributed_ns"] < 0.02 * lock["wait_ns"]
    finding = run.report.findings("lock_contention")[0]
    assert "crowds.py" in finding["summary"]


@pytest.mark.parametrize(("shape", "threads"), [("many_locks", 20), ("churn", 2)])
def test_many_locks_or_short_threads(whoheld, default_python, shape, threads):
    run = whoheld.run(default_python, CROWDS, shape, threads, 2)
    assert_within_budget(run)
    locks = [lock for lock in run.report["locks"] if lock["name"] in ("lock", "sites[]")]
    assert sum(lock["acquisitions"] for lock in locks) == sum(run.truth["turns"])


def test_idle_threads_keep_their_waits_when_they_are_killed(whoheld, default_python):
    run = whoheld.run(default_python, CROWDS, "killed", 2000, 1.5, status=-signal.SIGKILL)
    assert_within_budget(run)
    end_ns = run.report.thread("MainThread")["end_ns"]
    crowd = [thread for thread in run.report["threads"] if thread["name"].startswith("many-")]
    assert len(crowd) == 2000
    for thread in crowd:
        assert_close(thread["end_ns"], end_ns)
        assert thread["time_ns"]["blocked"] < thread["time_ns"]["sync_wait"]
    done = only(run.report["syncs"], name="done")
    in_threads_ns = sum(thread["time_ns"]["sync_wait"] for thread in crowd)
    assert_close(done["wait_ns"], in_threads_ns)


def test_half_a_second_shows_a_deadlock_among_4000_threads(whoheld, default_python):
    program = whoheld.programs / CROWDS
    process = whoheld.processes.start(
        default_python, program, "deadlocked", 4000, 100, env=whoheld.preload
    )
    process.wait_for_line("ready")
    trace = whoheld.new_trace()
    result = whoheld("record", "--pid", process.pid, "--duration", 0.5, "-o", trace)
    assert result.status == 0, result.stderr
    report = whoheld.report(trace)
    assert len(report["threads"]) == 4001
    (deadlock,) = report.findings("deadlock")
    assert "many-0" in deadlock["summary"]
    assert "many-1" in deadlock["summary"]
