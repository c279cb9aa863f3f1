"""Lines and names stay right, and cheap, however much code a process has or goes through."""

import re

from support.processes import wait_until
from support.report import matching

LONG_LIFE = "harm/long_life.py"
MOST_SITES = 8192
# More than there is room for sites, functions, texts or frames.
GENERATED = 26_000


def line_with(whoheld, text):
    lines = (whoheld.programs / LONG_LIFE).read_text().splitlines()
    return [line.strip() for line in lines].index(text) + 1


def assert_old_and_new_have_their_lines(whoheld, report):
    for name in ("old_lock", "new_lock"):
        lock = report.lock(name=name)
        assert lock["site_stack"][0]["line"] == line_with(whoheld, f"{name} = threading.Lock()")
        (site,) = lock["wait_sites"]
        assert site["stack"][0]["line"] == line_with(whoheld, f"with {name}:")
        assert site["stack"][-1]["function"] == "_bootstrap"


def test_tables_recover_during_a_recording(whoheld, default_python):
    report = whoheld.run(default_python, LONG_LIFE, GENERATED).report
    assert_old_and_new_have_their_lines(whoheld, report)
    assert report.lock(name="gate")["timeouts"] == GENERATED
    for join in matching(report["syncs"], kind="Thread"):
        assert [site["count"] for site in join["wait_sites"]] == [1]
        assert join["waits"]["count"] == 1

    known = [lock for lock in report["locks"] if re.fullmatch(r"lock_\d+", lock["name"] or "")]
    for lock in known:
        number = int(lock["name"].removeprefix("lock_"))
        site = lock["site_stack"][0]
        assert (site["file"], site["function"]) == (f"<generated {number}>", f"make_{number}")
        assert (site["line"], lock["acquisitions"]) == (number % 50 + 2, 1)
    assert len(known) > 2 * MOST_SITES


def test_tables_recover_while_dormant(whoheld, default_python):
    go = whoheld.directory / "go"
    program = whoheld.programs / LONG_LIFE
    process = whoheld.processes.start(default_python, program, GENERATED, go, env=whoheld.preload)
    process.wait_for_line("ready")
    trace = whoheld.new_trace()
    recorder = whoheld.start("record", "--pid", process.pid, "-o", trace)
    wait_until(lambda: "recording process" in recorder.stderr, "the recording")
    go.touch()
    assert recorder.wait().status == 0
    assert_old_and_new_have_their_lines(whoheld, whoheld.report(trace))


def test_a_line_costs_no_more_in_a_large_module(whoheld, python):
    run = whoheld.run(python, "edges/big_module.py", 300, 6000)
    small_ns, large_ns = run.truth
    assert large_ns < 5 * small_ns  # it would be 20 if it grew with the module

    locks = [lock for lock in run.report["locks"] if lock["site_stack"]]
    lines = {
        lock["name"]: lock["site_stack"][0]["line"]
        for lock in locks
        if lock["site_stack"][0]["file"] == "<6000 lines>"
    }
    assert lines == {f"lock_{number}": 2 * number + 1 for number in range(6000)}
