"""`whoheld diff`, on real traces, and on saved reports with chosen figures."""

import json

import pytest

from support.report import MS, only
from support.whoheld import ROOT


def diff(whoheld, before, after, *flags, status=0):
    result = whoheld("diff", before, after, "--json", *flags)
    assert result.status == status, result.stderr
    return json.loads(result.stdout)


def saved(whoheld, **parts):
    empty = {"threads": [], "locks": [], "queues": [], "findings": []}
    path = whoheld.new_trace()
    path.write_text(json.dumps({"format": 1, "duration_ns": 1000 * MS, **empty, **parts}))
    return path


def lock(line, wait_ms, name=None, file="/old/app.py"):
    site = {"file": file, "line": line, "function": "<module>"}
    name = name or f"Lock at {file.rsplit('/')[-1]}:{line}"
    return {"kind": "Lock", "name": name, "site": site, "wait_ns": wait_ms * MS}


def thread(name, gil_wait_ms):
    return {"name": name, "time_ns": {"gil_wait": gil_wait_ms * MS}}


def test_a_fix_shows_and_its_undoing_fails(whoheld, default_python):
    example = ROOT / "examples" / "slow_log_handler.py"
    slow = whoheld.run(default_python, example)
    fixed = whoheld.run(default_python, example, "fixed")
    report = whoheld.directory / "slow.json"
    report.write_text(whoheld("report", slow.trace, "--json").stdout)

    changes = diff(whoheld, slow.trace, fixed.trace)
    finding = only([row for row in changes["findings"] if row["kind"] == "lock_contention"])
    assert finding["status"] == "gone"
    wait = only([row for row in changes["threads"] if row["name"] == "request-0"])["lock_wait_ns"]
    assert wait["before"] == slow.report.thread("request-0")["time_ns"]["lock_wait"]
    assert wait["percent"] < -50
    assert diff(whoheld, report, fixed.trace) | {"before": None} == changes | {"before": None}

    assert diff(whoheld, report, slow.trace, "--threshold", 0, "--noise", 0)["regressions"] == 0
    assert whoheld("diff", fixed.trace, report).status == 0
    result = whoheld("diff", fixed.trace, report, "--threshold", "20%")
    assert result.status == 1
    row, reason = (line for line in result.stdout.splitlines() if "lock_contention" in line)
    assert row.split()[-2:] == ["new", "regression"]
    assert "this finding is new" in reason


def test_locks_are_matched_after_their_lines_move(whoheld):
    before = saved(whoheld, locks=[lock(10, 100), lock(11, 200), lock(30, 400, "cache_lock")])
    moved = [lock(11, 150, file="/new/app.py"), lock(12, 100, file="/new/app.py")]
    after = saved(whoheld, locks=[*moved, lock(5, 400, "cache_lock", "/new/cache.py")])
    percents = {r["site"]: r["wait_ns"]["percent"] for r in diff(whoheld, before, after)["locks"]}
    assert percents == {"app.py:11": 50, "app.py:12": -50, "cache.py:5": 0}


def test_threads_are_summed_by_name_and_survive_renumbering(whoheld):
    before = saved(whoheld, threads=[thread("web", 100), thread("web", 100), thread("Thread-1", 5)])
    after = saved(whoheld, threads=[thread("web", 300), thread("Thread-7", 5), thread("cron", 1)])
    rows = {row["name"]: row for row in diff(whoheld, before, after)["threads"]}
    assert rows["web"]["gil_wait_ns"]["percent"] == 50
    assert rows["Thread-7"]["name_before"] == "Thread-1"
    assert rows["cron"]["status"] == "new"
    assert rows["web"]["cpu_ns"]["percent"] is None


def timed(median_ms):
    return {"timed": [{"name": "app:parse", "calls": 3, "median_ns": median_ms * MS}]}


def pool(*waits_ms):
    return {"threads": [thread(f"worker-{n}", wait) for n, wait in enumerate(waits_ms)]}


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ({"locks": [lock(1, 100)]}, {"locks": [lock(1, 121)]}, 1),
        ({"locks": [lock(1, 100)]}, {"locks": [lock(1, 120)]}, 0),
        ({"locks": [lock(1, 0)]}, {"locks": [lock(1, 50)]}, 1),
        ({"locks": [lock(1, 1)]}, {"locks": [lock(1, 9)]}, 0),
        (pool(100, 300), pool(300, 100), 0),
        (pool(100, 300), pool(300, 300), 1),
        (timed(2), timed(3), 1),
        (timed(3), timed(2), 0),
        ({}, timed(2), 0),
        ({}, {"findings": [{"kind": "lock_order", "cost_ns": 0}]}, 1),
    ],
)
def test_threshold(whoheld, before, after, status):
    sides = saved(whoheld, **before), saved(whoheld, **after)
    assert bool(diff(whoheld, *sides, "--threshold", 20, status=status)["regressions"]) == status


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("whoheld report: 1 s", "is not JSON"),
        ('{"format": 1, "functions": []}', "not a whoheld report"),
        ('{"format": 2}', "Install a later one"),
    ],
)
def test_bad_input(whoheld, text, message):
    path = whoheld.directory / "bad.json"
    if text:
        path.write_text(text)
    result = whoheld("diff", saved(whoheld), path)
    assert result.status == 2
    assert message in result.stderr


def test_a_report_that_other_tools_saved_again(whoheld):
    clean, again = saved(whoheld, locks=[lock(10, 100, "замок")]), whoheld.new_trace()
    text = json.dumps(json.loads(clean.read_text(), parse_int=float), ensure_ascii=False, indent=2)
    again.write_text(text, "utf-8", newline="\r\n")
    assert diff(whoheld, clean, again)["locks"] == diff(whoheld, clean, clean)["locks"] != []

    again.write_text(text, "utf-16")
    result = whoheld("diff", clean, again)
    assert result.status == 2
    assert "is not JSON in UTF-8" in result.stderr


def test_a_partial_side_is_flagged(whoheld):
    assert "is partial" in whoheld("diff", saved(whoheld), saved(whoheld, partial=True)).stdout


def test_timed_functions_are_matched_across_real_runs(whoheld, default_python):
    code = "import sys, time\ndef nap(): time.sleep(float(sys.argv[1]))\nnap()"
    before, after = (
        whoheld.run_command(default_python, "-c", code, seconds, flags=["--time=__main__:nap"])
        for seconds in (0.01, 0.3)
    )
    flags = ["--threshold", 20, "--noise", 10]
    row = only(diff(whoheld, before.trace, after.trace, *flags, status=1)["timed"])
    assert (row["name"], row["regressed"]) == ("__main__:nap", True)
    assert row["median_ns"]["after"] == only(after.report["timed"])["median_ns"]
