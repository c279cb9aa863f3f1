"""asyncio's tasks have the same findings as threads, and chains run between the two."""

import importlib.util
import json

import pytest

from support.findings import first_finding, on, tags
from support.interpreters import SUPPORTED
from support.needs import need, need_python
from support.report import MS, assert_close, matching, notices, only

DELAYS = {
    "lock": "lock_contention",
    "timed_lock": "lock_contention",
    "semaphore": "pool_exhausted",
    "limiter": "pool_exhausted",
    "condition": "pool_exhausted",
    "stock": "pool_exhausted",
    "queue": "queue_full",
    "thread": "lock_contention",
    "callback": "lock_contention",
    "coroutine": "lock_contention",
}
ROOTS = {"thread": "archiver", "callback": "uploader", "coroutine": "fetch"}
CYCLES = [
    {"transfer", "audit"},
    {"refresh"},
    {"rebuild", "shard"},
    {"reload", "parser", "lookup"},
    {"count", "flush"},
    {"save", "writer"},
    {"impatient"},
    {"careless"},
]


def need_module(name):
    need(importlib.util.find_spec(name), f"The module {name}", "run ./dev test")


def who(party):
    return party.get("task") or party["thread"]


def all_tags(stack):
    return {tag for frame in stack for tag in tags([frame])}


def findings(report):
    """Ten threads that each set up a loop at the same moment may well contend for the GIL."""
    return [it for it in report["findings"] if it["kind"] != "gil_contention"]


def finding_of(report, situation):
    """The one whose victims belong to that situation."""
    (finding,) = [
        it
        for it in findings(report)
        if any(who(party) == f"{situation}-victim" for party in it["victims"])
    ]
    return finding


def check_delay(report, situation, kind):
    finding = finding_of(report, situation)
    assert finding["kind"] == kind
    culprit, victim = finding["culprits"][0], finding["victims"][0]
    assert who(culprit).startswith(f"{situation}-hog")
    assert tags(culprit["stack"]) == {"CULPRIT"}
    assert "VICTIM" in all_tags(victim["stack"])
    if victim.get("task"):
        assert victim["thread"] == f"{situation}-loop"
    if situation in ROOTS:
        root = finding["explanation"]["roots"][0]
        assert (who(root["chain"][-1]), root["doing"]) == (ROOTS[situation], "sleeping")
        assert tags(root["stack"]) == {"ROOT"}


def check_delays(report):
    for situation, kind in DELAYS.items():
        check_delay(report, situation, kind)
    assert len(findings(report)) == len(DELAYS)


def check_deadlocks(report):
    assert {finding["kind"] for finding in findings(report)} == {"deadlock"}
    cycles = [sorted({who(it) for it in finding["culprits"]}) for finding in findings(report)]
    assert sorted(cycles) == sorted(sorted(cycle) for cycle in CYCLES)
    for finding in findings(report):
        assert all(tags(party["stack"]) == {"WANTS"} for party in finding["culprits"])


@pytest.fixture(scope="module")
def delays(module_whoheld, default_python):
    return module_whoheld.run(default_python, "tasks/delays.py", flags=["--html", "delays.html"])


@pytest.mark.parametrize("situation", DELAYS)
def test_who_held_up_whom(delays, situation):
    check_delay(delays.report, situation, DELAYS[situation])


def test_a_holder_has_the_line_that_took_the_lock_and_what_it_did(delays):
    finding = finding_of(delays.report, "lock")
    assert tags(finding["culprits"][0]["acquired_stack"]) == {"ACQUIRED"}
    assert "lock-hog held guard while sleeping" in finding["summary"]


def test_tasks_wait_for_an_executor_as_threads_do(whoheld, default_python):
    report = whoheld.run(default_python, "tasks/delays.py", "executor").report
    check_delay(report, "executor", "pool_exhausted")


@pytest.mark.parametrize("version", on(SUPPORTED, "tasks"))
def test_every_python_has_the_same_findings(whoheld, version):
    python = need_python(version)
    check_delays(whoheld.run(python, "tasks/delays.py").report)
    check_deadlocks(whoheld.run(python, "tasks/deadlocks.py").report)


@pytest.mark.parametrize("version", on(SUPPORTED, "yielding"))
def test_a_holder_that_only_yields_has_its_line(whoheld, version):
    report = whoheld.run(need_python(version), "tasks/delays.py", "yielding").report
    check_delay(report, "yielding", "lock_contention")


@pytest.mark.pythons("3.13")
def test_eager_tasks(whoheld, python):
    check_delays(whoheld.run(python, "tasks/delays.py", "eager").report)


def test_uvloop(whoheld, default_python):
    need_module("uvloop")
    check_delays(whoheld.run(default_python, "tasks/delays.py", "uvloop").report)
    check_deadlocks(whoheld.run(default_python, "tasks/deadlocks.py", "uvloop").report)


@pytest.mark.parametrize("program", ["delays.py fixed", "healthy.py"])
def test_tasks_that_only_idle_have_no_finding(whoheld, default_python, program):
    report = whoheld.run(default_python, *f"tasks/{program}".split()).report
    assert report["tasks"]
    assert [finding["summary"] for finding in findings(report)] == []


@pytest.mark.parametrize(
    "way", ["anyio", "aiohttp", pytest.param("aiohttp long", marks=pytest.mark.slow)]
)
def test_a_library_s_limiter_is_a_pool(whoheld, default_python, way):
    need_module(way.split()[0])
    report = whoheld.run(default_python, "tasks/libraries.py", *way.split()).report
    finding = first_finding(report, "pool_exhausted")
    assert tags(finding["culprits"][0]["stack"]) == {"CULPRIT"}
    victim = finding["victims"][0]
    assert (victim["task"], tags(victim["stack"])) == ("victim", {"VICTIM"})


@pytest.mark.parametrize(
    ("situation", "kind"),
    [
        ("never_set", "hang"),
        pytest.param("lost_task_done", "deadlock", marks=pytest.mark.slow),
        pytest.param("nested_slots", "deadlock", marks=pytest.mark.slow),
    ],
)
def test_a_loop_in_which_nothing_can_happen(whoheld, default_python, situation, kind):
    finding = first_finding(whoheld.run(default_python, "tasks/hangs.py", situation).report, kind)
    parties = finding["culprits"] + finding["victims"]
    assert ("consumer", {"STUCK"}) in [(who(party), tags(party["stack"])) for party in parties]


@pytest.mark.slow
def test_a_service_that_waits_for_a_signal_does_not_hang(whoheld, default_python):
    assert whoheld.run(default_python, "tasks/hangs.py", "only_a_signal").report["findings"] == []


@pytest.mark.parametrize("version", on(SUPPORTED, "figures"))
def test_figures_and_oddities(whoheld, version):
    run = whoheld.run(need_python(version), "tasks/figures.py")
    tasks = run.report["tasks"]
    assert run.truth["finalized"]
    assert_close(only(tasks, name="measured")["lock_wait_ns"], run.truth["wait"])
    assert only(tasks, name="doomed")["cancellations"] == 1
    assert only(tasks, name="nap-4", thread="MainThread")["count"] == 1
    assert "nap-* ×5" in run.stderr
    lock = run.report.lock(name="turnstile")
    assert (lock["acquisitions"], lock["timeouts"], lock["cancellations"]) == (2, 3, 1)


def count_jobs(report):
    return sum(task["count"] for task in report["tasks"] if task["name"].startswith("job-"))


def test_past_the_limit_tasks_count_as_their_thread(whoheld, default_python):
    report = whoheld.run(default_python, "tasks/crowd.py", 5000, 5000, lossless=False).report
    assert notices(report) == {"tasks"}
    assert count_jobs(report) == 5000


@pytest.mark.slow
def test_memory_follows_the_live_tasks(whoheld, default_python):
    run = whoheld.run(default_python, "tasks/crowd.py", 400_000, 500)
    assert count_jobs(run.report) == 400_000
    assert run.truth["end_kib"] - run.truth["halfway_kib"] < 1024


def test_functions_shows_where_a_task_made_others_wait(module_whoheld, delays):
    flags = ["--task", "semaphore-hog", "--caused", "--json"]
    result = module_whoheld("functions", delays.trace, *flags)
    names = [row["function"] for row in json.loads(result.stdout)["functions"]]
    assert "doze" in names
    assert "compress" not in names


def test_perfetto_has_a_track_for_a_task(module_whoheld, delays):
    result = module_whoheld("export", delays.trace, "--format", "perfetto", "-o", "-")
    events = json.loads(result.stdout)["traceEvents"]
    tracks = matching(events, name="thread_name", args={"name": "lock-loop / lock-victim"})
    waits = [it for track in tracks for it in matching(events, ph="X", tid=track["tid"])]
    longest = max(it["dur"] for it in waits) * 1000
    assert abs(longest - finding_of(delays.report, "lock")["worst"]["duration_ns"]) < MS


def test_the_page_lists_tasks(browser, module_whoheld, delays):
    rows = browser.open(module_whoheld.directory / "delays.html").table("#task-table")
    assert "lock-hog" in {row["Task"] for row in rows}
    assert browser.faults() == []
