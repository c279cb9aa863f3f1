"""Faults as bug reports describe them get one finding, which names the culprit and its line."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.findings import first_finding, tags
from support.interpreters import SUPPORTED
from support.needs import need_python
from support.processes import Processes
from support.whoheld import PROGRAMS, Whoheld

# They mostly wait, so several are recorded at a time.
AT_ONCE = 8
SECONDS = 3.5


@dataclasses.dataclass
class Diagnosis:
    kind: str
    culprit: str | None  # the first
    line: str | None
    words: str
    victim_line: str | None = None


FAULTS = {
    "producer_died": Diagnosis("hang", "producer", "RAISES", "producer died of OSError at"),
    "consumer_died": Diagnosis("queue_full", "consumer", "RAISES", "consumer ended, so rows"),
    "consuming_task_died": Diagnosis("queue_full", "pool_0", "SLOW", "The task of pool_0 ended"),
    "never_done": Diagnosis("hang", "consumer", "GETS", "never marked as done"),
    "lost_notify": Diagnosis("hang", "loader", "NOTIFIES", "No thread can run"),
    "no_daemon": Diagnosis("hang", "worker", "GETS", "at exit, waits for worker"),
    "never_served": Diagnosis("hang", "MainThread", "WAITS", "No thread was seen to end"),
    "long_chain": Diagnosis("hang", "link-20", "WAITS", "shows only its last 16 links"),
    "upgrade": Diagnosis("hang", "MainThread", "WAITS", "has itself borrowed"),
    "handed_loans": Diagnosis("pool_exhausted", "exporter", "SLOW", "to borrow", "BORROWS"),
    "clients_queue": Diagnosis("pool_exhausted", "server", "SLOW", "in the kernel's queue"),
    "no_answer": Diagnosis("long_wait", None, None, "until the recording ended", "WAITS"),
    "round_answers": Diagnosis("long_wait", None, None, "3 times", "WAITS"),
    "own_server": Diagnosis("long_wait", "server", "SLOW", "That is this same process"),
    "slow_middle": Diagnosis("queue_full", "resizer", "SLOW", "Further on, MainThread waited"),
    "starved_by_a_process": Diagnosis("starved", "reader", "SLOW", "and not by decoder"),
    "backlog_of_a_process": Diagnosis("backlog", "writer", "SLOW", "writer fell behind", "PUTS"),
    "busy_processes": Diagnosis("pool_exhausted", "ForkProcess-1", "SLOW", "caller_a, caller_b"),
    "backlog_of_an_executor": Diagnosis("backlog", "ForkProcess-1", "SLOW", "fell behind", "PUTS"),
    "joined_pool": Diagnosis("hang", "ForkPoolWorker-1", "SLOW", "waits for a pool's tasks"),
    "task_hangs": Diagnosis("hang", "ForkProcess-1", "GETS", "waits for the result of a task"),
    "dead_at_barrier": Diagnosis("hang", "rank-1", "SLOW", "rank-1 is dead"),
    "unread_at_exit": Diagnosis("deadlock", "MainThread", None, "the full pipe of", "PUTS"),
    "input_left_open": Diagnosis("deadlock", "MainThread", "WAITS", "cat (process"),
    "left_in_background": Diagnosis("hang", "MainThread", "WAITS", "still has the pipe"),
}
HEALTHY = [
    "enough_threads",
    "long_poll",
    "outlives_a_helper",
    "done_by_a_later_stage",
    "idle_on_a_manager",
    "batch_of_processes",
    "calls_to_processes",
    "idle_after_a_process",
    "timer_is_asleep",
    "stages_on_channels",
    "counted_readers",
]
# What these rest on differs between versions.
ON_EACH_PYTHON = ["producer_died", "no_daemon", "backlog_of_a_process", "task_hangs"]
RARELY = [
    "consuming_task_died",
    "never_served",
    "round_answers",
    "dead_at_barrier",
    "left_in_background",
    "backlog_of_an_executor",
    "joined_pool",
    "unread_at_exit",
    "upgrade",
    "idle_after_a_process",
    "timer_is_asleep",
    "stages_on_channels",
    "done_by_a_later_stage",
]


def cases(names):
    rows = [(name, "system", name in RARELY) for name in names]
    rows += [
        (name, version, True)
        for name in names
        for version in SUPPORTED
        if name in ON_EACH_PYTHON and version != "system"
    ]
    return pytest.mark.parametrize(
        ("name", "version"),
        [pytest.param(*row, marks=[pytest.mark.slow] * is_slow) for *row, is_slow in rows],
    )


@pytest.fixture(scope="module")
def traces(request, build, tmp_path_factory):
    """A future trace for each test that is to run."""

    def record(name, version, directory):
        processes = Processes(directory, {})
        command = (need_python(version), PROGRAMS / "findings/reported.py", name)
        try:
            Whoheld(build, PROGRAMS, processes)(
                "run", "-o", "trace", "--timeout", SECONDS, *command
            )
        finally:
            processes.close(keep_lttng=True)
        return directory / "trace"

    tests = [item for item in request.session.items if item.path == request.path]
    keys = {(test.callspec.params["name"], test.callspec.params["version"]) for test in tests}
    pool = ThreadPoolExecutor(AT_ONCE)
    yield {key: pool.submit(record, *key, tmp_path_factory.mktemp(key[0])) for key in sorted(keys)}
    pool.shutdown(cancel_futures=True)


@cases(FAULTS)
def test_a_fault_is_told_once_with_its_culprit(whoheld, traces, name, version):
    expected = FAULTS[name]
    report = whoheld.report(traces[name, version].result())
    finding = first_finding(report, expected.kind)
    assert expected.words in finding["summary"]
    assert [other["summary"] for other in report["findings"][1:]] == []
    if expected.culprit:
        culprit = finding["culprits"][0]
        assert expected.culprit in (culprit["thread"], culprit["process_name"])
        assert not expected.line or tags(culprit["stack"]) == {expected.line}
    if expected.victim_line:
        assert any(tags(party["stack"]) == {expected.victim_line} for party in finding["victims"])


@cases(HEALTHY)
def test_a_look_alike_has_no_finding(whoheld, traces, name, version):
    report = whoheld.report(traces[name, version].result())
    assert [finding["summary"] for finding in report["findings"]] == []


@cases(["starved_by_a_process"])
def test_a_chain_through_processes_is_a_link_a_line(whoheld, traces, name, version):
    trace = traces[name, version].result()
    actors = ["MainThread", "decoder", "reader"]
    chain = whoheld.report(trace)["findings"][0]["explanation"]["roots"][0]["chain"]
    assert [link["process_name"] for link in chain] == ["MainProcess", *actors[1:]]

    text = whoheld("report", trace).stdout
    lines = text.partition("   chain ")[2].partition("   culprit ")[0].splitlines()
    assert [word for line in lines if (word := line.split()[0]) in actors] == actors


@pytest.mark.slow
@cases(["crowd_of_children"])
def test_past_the_limit_on_processes_the_report_says_where_it_stopped(
    whoheld, traces, name, version
):
    notices = whoheld.report(traces[name, version].result())["notices"]
    (notice,) = (each for each in notices if each["kind"] == "too_many_processes")
    assert "the first 256 processes" in notice["message"]
