"""`export --format pprof`, as Go's own pprof reads it."""

import collections
import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest

from support import recorded
from support.needs import need
from support.report import MS, assert_close, only

PROGRAM = "profiles/known_shares.py"
ROUNDING_NS = 1000


@dataclass
class Sample:
    time_ns: int
    labels: dict
    frames: list  # "name file:line", the innermost first


@pytest.fixture(scope="module", autouse=True)
def go():
    need(shutil.which("go"), "Go", "apt-get install golang-go")


@pytest.fixture(scope="module")
def run(module_whoheld, default_python):
    return module_whoheld.run(default_python, PROGRAM)


def pprof(whoheld, view, trace, *flags):
    path = whoheld.new_trace()
    result = whoheld("export", trace, "--format", "pprof", "-o", path, *flags)
    assert result.status == 0, result.stderr
    assert path.read_bytes().startswith(b"\x1f\x8b")
    shown = subprocess.run(["go", "tool", "pprof", view, path], capture_output=True, check=True)
    assert shown.stderr == b""
    return shown.stdout.decode()


def samples_in(raw):
    listed, locations = raw.split("\nLocations\n")
    frames = dict(re.findall(r"(?m)^ *(\d+): 0x0 M=1 (.*?)(?::0)? s=", locations))
    return [
        Sample(
            int(time),
            dict(re.findall(r"(\w+):\[(.*?)\](?= \w+:\[|$)", labels)),
            [frames[location] for location in ids.split()],
        )
        for time, ids, labels in re.findall(r"(?m)^ *(\d+): ([\d ]+)\n +(.*)$", listed)
    ]


def totals(samples, *keys):
    sums = collections.Counter()
    for sample in samples:
        sums[tuple(sample.labels.get(key) for key in keys)] += sample.time_ns
    return sums


def test_stacks_have_their_thread_state_and_lock(whoheld, run):
    samples = samples_in(pprof(whoheld, "-raw", run.trace))
    waiting = only([it for it in samples if it.labels.get("lock") == "lock"])
    pid = str(only(run.report["processes"])["pid"])
    assert waiting.labels == {"thread": "waiter", "pid": pid, "state": "lock_wait", "lock": "lock"}
    assert waiting.frames[0] == f"queue_up (known_shares.py:36) {whoheld.programs / PROGRAM}:39"
    assert waiting.time_ns == run.report.thread("waiter")["time_ns"]["lock_wait"]
    assert any(it.frames[-1].startswith("<module> (known_shares.py:1) ") for it in samples)
    assert not any("\x1b" in it.labels["thread"] for it in samples)
    merged = samples_in(pprof(whoheld, "-raw", run.trace, "--merge-threads"))
    assert {key for it in merged for key in it.labels} == {"state", "lock"}
    assert totals(merged, "state") == totals(samples, "state")


def test_with_caused_the_holders_line_leads(whoheld, run):
    flags = ["--caused", "--state", "lock_wait"]
    raw = pprof(whoheld, "-raw", run.trace, *flags)
    assert "PeriodType: delay nanoseconds\nPeriod: 1\n" in raw
    lock = run.report.lock(name="lock")
    assert totals(samples_in(raw), "thread", "lock")["holder", "lock"] == pytest.approx(
        lock["wait_ns"] - lock["unattributed_ns"], abs=ROUNDING_NS
    )
    assert re.search(r"time\.sleep\(0\.3\)", pprof(whoheld, "-list=^nap ", run.trace, *flags))
    top = pprof(whoheld, "-top", run.trace, *flags).split("cum%\n")[1]
    assert top.splitlines()[0].endswith(" nap (known_shares.py:26)")


def test_with_caused_the_holder_may_be_in_another_process(whoheld, default_python):
    run = whoheld.run(default_python, "profiles/other_process.py")
    samples = samples_in(pprof(whoheld, "-raw", run.trace, "--caused", "--state", "lock_wait"))
    parent, child = (process["pid"] for process in run.report["processes"])
    waited_ns = run.report.lock(name="lock", pid=parent)["wait_ns"]
    assert_close(totals(samples, "pid", "lock")[str(child), "lock"], waited_ns)
    assert max(samples, key=lambda it: it.time_ns).frames[0].endswith("other_process.py:14")


def test_with_caused_the_borrowers_of_a_librarys_pool_are_named(whoheld):
    trace = recorded.unpack("waits", whoheld.directory)
    pools = whoheld.report(trace, lossless=False).findings("pool_exhausted")
    finding = only([it for it in pools if "lenders.py:146" in it["summary"]])
    samples = samples_in(pprof(whoheld, "-raw", trace, "--caused", "--state", "sync_wait"))
    caused_ns = sum(it.time_ns for it in samples if it.frames[0].endswith("lenders.py:146"))
    assert_close(caused_ns, finding["cost_ns"])


@pytest.mark.parametrize(
    ("name", "window"),
    [("locks", []), ("locks", ["--from", 0.4, "--to", 0.8]), ("deadlocks", []), ("kinds", [])],
)
def test_totals_are_the_reports(whoheld, name, window):
    trace = recorded.unpack(name, whoheld.directory)
    report = whoheld.report(trace, *window, lossless=False)
    raw = pprof(whoheld, "-raw", trace, *window)
    assert ("Comment: Window: from" in raw) == bool(window)
    samples = samples_in(raw)

    states, locks = collections.Counter(), collections.Counter()
    for thread in report["threads"]:
        for state, time_ns in thread["time_ns"].items():
            if state.endswith(("_held", "_wait")):
                states[str(thread["pid"]), thread["name"], state] += time_ns
    exported = totals(samples, "pid", "thread", "state")
    assert {key: exported[key] for key in states} == pytest.approx(states, abs=ROUNDING_NS)
    life_ns = sum(thread["end_ns"] - thread["start_ns"] for thread in report["threads"])
    assert sum(exported.values()) == pytest.approx(life_ns, abs=ROUNDING_NS)

    for lock in report["locks"]:
        if lock["name"] and lock["wait_ns"]:
            locks[str(lock["pid"]), lock["name"], "lock_wait"] += lock["wait_ns"]
    assert locks
    exported = totals(samples, "pid", "lock", "state")
    assert {key: exported[key] for key in locks} == pytest.approx(locks, abs=MS)


def test_tasks_have_their_names_and_locks(whoheld):
    trace = recorded.unpack("tasks", whoheld.directory)
    report = whoheld.report(trace, lossless=False)
    lock = next(lock for lock in report["locks"] if lock["name"] and lock["threads"][0]["task"])
    samples = samples_in(pprof(whoheld, "-raw", trace, "--task", "*", "--pid", lock["pid"]))
    assert all("task" in it.labels for it in samples)
    exported = totals(samples, "lock")[(lock["name"],)]
    assert exported == pytest.approx(lock["wait_ns"], abs=ROUNDING_NS)


def test_an_empty_profile_opens(whoheld, run):
    raw = pprof(whoheld, "-raw", run.trace, "--thread", "cruncher", "--state", "queue_wait")
    assert "wall/nanoseconds" in raw and samples_in(raw) == []
