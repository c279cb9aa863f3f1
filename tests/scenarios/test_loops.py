"""Event loops: their figures, what blocks them, and what only looks as if it did."""

import importlib.util
import time

import pytest

from support.findings import first_finding, tags
from support.needs import need
from support.report import MS, assert_close, only

STANDARD = ["asyncio", "select", "poll", "by_hand"]
PACKAGES = ["uvloop", "trio", "gevent", "twisted", "tornado"]
IN_C = ["epoll_pwait", "epoll_pwait2", "ppoll", "__poll_chk", "__ppoll_chk", "pselect"]
IN_C += ["SYS_epoll_pwait", "SYS_ppoll", "SYS_pselect6"]
LIBRARIES = [*STANDARD, *PACKAGES, "glib", "tk", *IN_C]


@pytest.fixture(scope="module")
def libraries(module_whoheld, default_python, compile_c):
    for module in [*PACKAGES, "gi", "tkinter"]:
        need(importlib.util.find_spec(module), f"The module {module}", "run ./dev test")
    options = {"env": {"NATIVE": compile_c("loops/native.c")}, "flags": ["--html", "loops.html"]}
    return module_whoheld.run(default_python, "loops/libraries.py", *LIBRARIES, **options)


@pytest.fixture(scope="module")
def conduct(module_whoheld, default_python):
    ways = ["computing", "reading", "waiting", "napping"]
    return module_whoheld.run(default_python, "loops/conduct.py", *ways)


def blockages(report, thread):
    return [
        finding
        for finding in report.findings("loop_blocked")
        if thread in {victim["thread"] for victim in finding["victims"]}
    ]


def assert_blocked_twice(run, thread):
    naps, loop = run.truth[thread], only(run.report["loops"], thread=thread)
    (finding,) = blockages(run.report, thread)
    assert finding["activity"] == "sleep"
    assert tags(finding["culprits"][0]["stack"]) == {"CULPRIT"}
    assert finding["summary"].startswith("block()" if thread == "by_hand" else "blocker()")

    # A turn also has the loop's own work, and any wait for a core or the GIL.
    figures = run.report.thread(thread)
    slack = figures["core_wait_ns"] + figures["time_ns"]["gil_wait"] + figures["cpu_ns"]
    assert_close(loop["longest_ns"], min(max(loop["longest_ns"], max(naps)), max(naps) + slack))
    assert_close(loop["busy_ns"], min(max(loop["busy_ns"], sum(naps)), sum(naps) + slack))
    assert loop["median_ns"] <= loop["p99_ns"] <= loop["longest_ns"]
    assert loop["listening_ns"] > 200 * MS
    assert not loop["merely_busy"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_any_library(libraries, library):
    assert_blocked_twice(libraries, library)


@pytest.mark.pythons("3.9", "3.14t", "3.15")
def test_any_python(whoheld, python):
    run = whoheld.run(python, "loops/libraries.py", *STANDARD)
    for library in STANDARD:
        assert_blocked_twice(run, library)


def test_the_page_has_the_figures(browser, libraries, module_whoheld):
    page = browser.open(module_whoheld.directory / "loops.html")
    assert [(row["Thread"], int(row["Longest"])) for row in page.table("#loop-table")] == [
        (loop["thread"], loop["longest_ns"]) for loop in libraries.report["loops"]
    ]
    assert browser.faults() == []


@pytest.mark.parametrize(
    ("way", "activity", "line", "words"),
    [
        ("computing", "compute", "COMPUTE", "while computing"),
        ("reading", "io", "READ", "reading from 127.0.0.1:"),
        ("waiting", "wait", "WAIT", "goes back to keeper, sleeping"),
        ("napping", "sleep", "NAP", "briefly but often"),
    ],
)
def test_what_the_callback_did(conduct, way, activity, line, words):
    (finding,) = blockages(conduct.report, way)
    assert finding["summary"].startswith(f"{way}()")
    assert words in finding["summary"]
    assert (finding["activity"], tags(finding["culprits"][0]["stack"])) == (activity, {line})


def test_a_wait_is_followed_to_its_own_culprit(conduct):
    (finding,) = blockages(conduct.report, "waiting")
    assert tags(finding["explanation"]["roots"][0]["stack"]) == {"ROOT"}


def test_windows_add_up(whoheld, conduct):
    worst = blockages(conduct.report, "reading")[0]["worst"]
    middle = (worst["start_ns"] + worst["duration_ns"] * 0.6) / 1e9
    parts = [whoheld.report(conduct.trace, edge, middle) for edge in ("--to", "--from")]
    for figure in ("busy_ns", "listening_ns", "turns"):
        whole, *halves = (
            only(report["loops"], thread="reading")[figure] for report in [conduct.report, *parts]
        )
        assert sum(halves) == whole
    after = (worst["start_ns"] + worst["duration_ns"] + 150 * MS) / 1e9
    assert not blockages(whoheld.report(conduct.trace, "--from", after), "reading")


def test_many_short_callbacks_only_keep_it_busy(whoheld, default_python):
    run = whoheld.run(default_python, "loops/conduct.py", "busy")
    (loop,) = run.report["loops"]
    assert loop["longest_ns"] > 300 * MS
    assert loop["merely_busy"]
    assert "Busy with many short callbacks" in run.stderr
    assert not run.report["findings"]


def test_a_loop_that_never_gets_to_wait(whoheld, default_python):
    report = whoheld.run(default_python, "loops/never_waits.py").report
    assert tags(first_finding(report, "loop_blocked")["culprits"][0]["stack"]) == {"CULPRIT"}


def test_clients_start_up_and_the_time_between_runs(whoheld, default_python):
    report = whoheld.run(default_python, "loops/innocent.py").report
    assert not report.findings("loop_blocked")
    loops = {loop["thread"]: loop for loop in report["loops"]}
    assert set(loops) == {"rerunning", "alternating", "starting", "starting_server", "alone"}
    for name in ("rerunning", "alternating"):
        thread = report.thread(name)
        delay_ns = thread["core_wait_ns"] + thread["time_ns"]["gil_wait"]
        assert loops[name]["longest_ns"] < 50 * MS + delay_ns


def assert_stuck(report):
    finding = first_finding(report, "loop_blocked")
    assert tags(finding["culprits"][0]["stack"]) == {"STUCK"}
    assert "still blocked when the recording ended" in finding["summary"]
    (loop,) = report["loops"]
    assert loop["longest_ns"] == loop["unfinished_ns"] > 300 * MS


def test_a_loop_that_was_stuck_before_the_recording(whoheld, default_python):
    program = whoheld.programs / "loops" / "conduct.py"
    stuck = whoheld.processes.start(default_python, program, "stuck", env=whoheld.preload)
    stuck.wait_for_line("stuck")
    trace = whoheld.new_trace()
    assert whoheld("record", "--pid", stuck.pid, "-o", trace, "--duration", 0.6).status == 0
    assert_stuck(whoheld.report(trace))
    (finding,) = whoheld.report(trace, "--to", 60).findings("loop_blocked")
    assert "still blocked when the window ended" in finding["summary"]


def test_a_snapshot_of_a_loop_that_is_stuck(whoheld, default_python):
    program, trace = whoheld.programs / "loops" / "conduct.py", whoheld.new_trace()
    flight = whoheld.start(
        "run", "--flight-recorder", "-o", trace, default_python, program, "stuck"
    )
    flight.wait_for_line("stuck")
    time.sleep(0.6)
    flight.popen.terminate()
    flight.wait()
    assert_stuck(whoheld.report(trace, lossless=False))
