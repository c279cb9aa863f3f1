"""--from and --to: which edges a window has, and that adjoining windows add up to the whole."""

import collections
import itertools
import json
import pstats
import shutil

import pytest

from support import made_up, recorded
from support.made_up import Process
from support.recorded import TRACES
from support.report import MS, Report, assert_close, notices, only

SECOND = 1000 * MS
COUNTS = {
    "locks": ("acquisitions", "contentions", "wait_ns", "failed_tries", "timeouts"),
    "queues": ("gets", "puts", "get_wait_ns", "put_wait_ns", "stay_ns"),
    "syncs": ("contentions", "wait_ns"),
    "gil": ("contentions", "wait_ns"),
    "blocked_by": ("time_ns",),
    "gc": ("count", "time_ns"),
    "timed": ("calls", "total_ns"),
    "spans": ("calls", "total_ns"),
}


def flags(start, end):
    return [*(["--from", start] if start is not None else []), *(["--to", end] if end else [])]


def answer(whoheld, *arguments):
    result = whoheld(*arguments, "--json")
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)


def window(whoheld, traces, start=None, end=None):
    report = Report(answer(whoheld, "report", *traces, *flags(start, end)))
    report.check()
    return report


def figures(whoheld, traces, start=None, end=None):
    """Everything that adds up. Locks go by kind, since a name can come later than a use."""
    report, sums = window(whoheld, traces, start, end), collections.Counter()
    assert not report["partial"], report["notices"]
    for thread in report["threads"]:
        key = (thread["pid"], thread["tid"])
        for state, time_ns in thread["time_ns"].items():
            # The split of these two is an estimate, which the tracer revises.
            sums[key, "blocked_ns" if state == "nogil_cpu" else f"{state}_ns"] += time_ns
        for field in ("gil_takes", "gil_forced", "gc_count"):
            sums[key, field] += thread[field] or 0
    for table, fields in COUNTS.items():
        for row, field in itertools.product(report[table], fields):
            sums[(table, row.get("pid"), row.get("kind")), field] += row[field] or 0
    # Its holder is known only as a wait ends: see the test of that below.
    for process in report["processes"]:
        del sums[("blocked_by", process["pid"], "file_lock"), "time_ns"]
    listing = answer(whoheld, "functions", *traces, "--sampled", *flags(start, end))
    assert listing["window"] == report["window"]
    for row in listing["functions"]:
        sums[(row["file"], row["function"]), "samples"] += row["self_samples"]
    return sums


def assert_add_up(whoheld, traces, edges, slack_ns=0):
    """Counts and samples must be exact. A time may differ by `slack_ns` for each edge."""
    whole, parts = figures(whoheld, traces), collections.Counter()
    for start, end in zip([None, *edges], [*edges, None]):
        parts.update(figures(whoheld, traces, start, end))
    assert any(whole.values())
    wrong = {
        key: (whole[key], parts[key])
        for key in {*whole, *parts}
        if abs(whole[key] - parts[key]) > key[1].endswith("_ns") * slack_ns * len(edges)
    }
    assert not wrong


def every_100_ms(first_s, last_s):
    return range(round(first_s * 1000), round(last_s * 1000) + 1, 100)


def cast():
    return [
        Process(1, every_100_ms(0, 60), sleepers=3),
        Process(2, every_100_ms(0.03, 9.03)),
        Process(3, every_100_ms(21.07, 24.07)),
        Process(4, every_100_ms(5.01, 45.01), sleepers=2, full_every_ms=8000, exits=False),
        Process(5, every_100_ms(12, 50), put_off_ms=range(19_000, 21_000)),
        Process(6, [*every_100_ms(1, 8), *every_100_ms(33, 40)]),  # It was stopped in between.
    ]


@pytest.fixture(scope="module")
def minute(tmp_path_factory):
    folder = tmp_path_factory.mktemp("minute")
    for process in cast():
        made_up.write(folder / str(process.pid), process)
    return folder


@pytest.fixture(scope="module")
def phases(module_whoheld, default_python):
    return module_whoheld.run(default_python, "report/phases.py").trace


def spans(report):
    """Of each process, in ms from the recording's start."""
    zero = report["window"]["start_ns"]
    return {
        row["pid"]: ((zero + row["start_ns"]) // MS, (zero + row["end_ns"]) // MS)
        for row in report["processes"]
    }


def test_each_edge_is_the_last_keyframe_up_to_it(whoheld, minute):
    report = window(whoheld, [minute], 20.05, 30.05)
    assert spans(report) == {
        1: (20_000, 30_000),
        3: (21_070, 24_070),
        4: (20_010, 30_010),
        5: (18_900, 30_000),
    }
    asked = {"from_ns": 20_050 * MS, "to_ns": 30_050 * MS}
    assert report["window"] == {**asked, "start_ns": 18_900 * MS, "end_ns": 30_010 * MS}
    assert report["epoch_ns"] == window(whoheld, [minute])["epoch_ns"] + 18_900 * MS
    assert report.lock(pid=1)["wait_ns"] == 8 * SECOND
    assert report.thread("sleeper-1", pid=4)["time_ns"]["sync_wait"] == 10 * SECOND
    assert only(report["notices"], kind="no_keyframe")["message"].startswith("Process 6 ")
    assert (notices(report), report["partial"]) == ({"no_keyframe"}, False)

    text = " ".join(whoheld("report", minute, "--from=20.05", "--to=30.05").stdout.split())
    assert "Window: from 18.9 s to 30.01 s of the recording" in text
    assert "Moments count from 18.9 s." in text


def test_a_window_reads_what_it_holds_however_it_is_laid_out(whoheld, minute, tmp_path):
    shared = made_up.write(tmp_path / "shared", *cast())
    bare = shutil.copytree(minute, tmp_path / "bare", ignore=shutil.ignore_patterns("index"))
    stale = shutil.copytree(minute, tmp_path / "stale")
    for index in stale.rglob("*.idx"):
        index.write_bytes(index.read_bytes()[:-72])
    expected = window(whoheld, [minute], 20.05, 35)
    assert spans(expected)[6] == (8_000, 35_000)
    for traces in ([shared], [bare], [stale], list(minute.iterdir()), [minute, bare]):
        assert window(whoheld, traces, 20.05, 35) == expected


def test_packets_far_from_the_window_are_not_read(whoheld, tmp_path):
    trace = made_up.write(tmp_path / "trace", Process(1, every_100_ms(0, 60)))
    expected = window(whoheld, [trace], 50, 55)
    for stream in trace.glob("whoheld_*"):
        data = stream.read_bytes()
        fifth = len(data) // 5
        stream.write_bytes(data[:fifth] + b"\xff" * 2 * fifth + data[3 * fifth :])
    assert window(whoheld, [trace], 50, 55) == expected
    assert window(whoheld, [trace])["partial"]


@pytest.mark.parametrize("edges", [[20, 30], [0.1, 5.01, 9.03, 19.95, 20.5, 33, 44.444, 59.9]])
def test_windows_add_up_exactly(whoheld, minute, edges):
    assert_add_up(whoheld, [minute], edges)


def test_windows_of_hosts_with_different_clocks_add_up(whoheld, tmp_path):
    made_up.write(tmp_path / "a", Process(1, every_100_ms(500, 520)), offset_ns=1000 * SECOND)
    made_up.write(tmp_path / "b", Process(2, every_100_ms(0, 20)), offset_ns=1510 * SECOND)
    traces = [tmp_path / "a", tmp_path / "b"]
    assert spans(window(whoheld, traces, 15, 25)) == {1: (15_000, 20_000), 2: (15_000, 25_000)}
    assert_add_up(whoheld, traces, [5, 15, 25])


@pytest.mark.parametrize("name", [*recorded.NAMES, "format-1", "format-1-ctf-2"])
def test_windows_of_a_recorded_trace_add_up(whoheld, tmp_path, name):
    trace = recorded.unpack(name, tmp_path) if name in recorded.NAMES else TRACES / name
    seconds = window(whoheld, [trace])["duration_ns"] / SECOND
    edges = [seconds * 0.45, seconds * 0.95] if seconds > 0.8 else [0.15]
    assert_add_up(whoheld, [trace], edges, slack_ns=MS)


def test_windows_of_a_real_run_add_up(whoheld, phases):
    assert_add_up(whoheld, [phases], [0.7, 1.6, 3.1], slack_ns=MS)


def test_blame_that_comes_after_an_edge_is_kept_to_the_window(whoheld, tmp_path):
    process = Process(1, every_100_ms(0, 16), waiters=1, full_every_ms=8000, blames_late=True)
    trace = made_up.write(tmp_path / "trace", process)
    earlier, later = window(whoheld, [trace], 8, 15), window(whoheld, [trace], 15)
    assert earlier.lock()["unattributed_ns"] == earlier.lock()["wait_ns"] == 2800 * MS
    assert only(later["blocked_by"])["time_ns"] == later.lock()["wait_ns"] == 400 * MS
    assert not earlier["notices"] + later["notices"]


def test_rotated_chunks_of_which_the_first_are_gone_add_up(whoheld, tmp_path):
    made_up.write(tmp_path / "trace", Process(1, every_100_ms(0, 60), sleepers=2), rotation=10)
    for chunk in ("0", "1"):
        shutil.rmtree(tmp_path / "trace" / chunk)
    report = window(whoheld, [tmp_path / "trace"], 9.95, 20.05)
    assert spans(report) == {1: (9_900, 20_000)}
    assert report["epoch_ns"] == window(whoheld, [tmp_path / "trace"])["epoch_ns"] + 9_900 * MS
    assert_add_up(whoheld, [tmp_path / "trace"], [0.5, 9.95, 20.05])


def test_a_deadlock_that_began_earlier_is_found(whoheld, phases):
    report = window(whoheld, [phases], 2.4, 3.1)
    deadlock = only(report["findings"], kind="deadlock")
    assert {party["thread"] for party in deadlock["culprits"]} == {"left", "right"}
    assert_close(deadlock["cost_ns"], 2 * report["duration_ns"])
    assert report.lock(name="shared")["site"]["file"].endswith("phases.py")
    assert not report["notices"]


def test_only_the_window_in_which_it_happens_tells_of_an_end_or_a_loss(whoheld, tmp_path):
    process = Process(1, every_100_ms(0, 30), exits=False, lost_ms=[10_300])
    trace = made_up.write(tmp_path / "trace", process)
    cut_off = {"kind": "cut_off", "count": 1, "partial": True, "message": "LTTng failed."}
    kept = {"whoheld_notices": 1, "began_ns": 0, "ended_ns": 1, "notices": [cut_off]}
    (trace / "notices.json").write_text(json.dumps(kept))
    assert notices(window(whoheld, [trace], 5, 10)) == set()
    assert notices(window(whoheld, [trace], 10, 11.5)) == {"gaps", "lost_events"}
    assert notices(window(whoheld, [trace], 11.5, 29)) == set()
    assert notices(window(whoheld, [trace], 29, 99)) == {"no_end", "cut_off"}


def test_every_export_keeps_to_the_window(whoheld, minute, tmp_path):
    def export(name):
        path = tmp_path / name
        result = whoheld("export", minute, "--format", name, "-o", path, "--from=52", "--to=57")
        assert result.status == 0, result.stderr
        assert "Window: from 52 s to 57 s" in result.stderr
        return path

    sampled_ns = 30 * SECOND  # Six threads, for five seconds.
    lines = export("collapsed").read_text().splitlines()
    assert sum(int(line.split()[-1]) for line in lines) == sampled_ns // 1000
    profiles = json.loads(export("speedscope").read_text())["profiles"]
    assert sum(profile["endValue"] for profile in profiles) == sampled_ns
    files = [str(path) for path in export("pstats").rglob("*waiter*")]
    assert pstats.Stats(*files).total_tt == pytest.approx(2 * 5)
    events = json.loads(export("perfetto").read_text())["traceEvents"]
    slices = [(it["ts"], it["ts"] + it["dur"]) for it in events if it["ph"] == "X"]
    assert min(slices)[0] == 0
    assert round(max(end for _, end in slices) * 1000) == 5 * SECOND - 1  # So that none touch.


@pytest.mark.parametrize(
    ("start", "end", "status", "words"),
    [
        (60.5, None, 1, "outside the recording, which lasts at most 60 s"),
        (1e9, None, 1, "outside the recording"),
        (55.01, 55.02, 1, "holds no keyframe"),
        (None, 0.01, 1, "holds no keyframe"),
        (5, 2, 2, "--to must be later than --from"),
        (5, 5, 2, "--to must be later than --from"),
        (None, "0", 2, "--to must be later than --from"),
        *((bad, None, 2, "--from takes seconds") for bad in (-1, "nan", "inf", "", "3s")),
    ],
)
def test_a_bad_window_is_refused(whoheld, minute, start, end, status, words):
    result = whoheld("report", minute, *flags(start, end))
    assert (result.status, result.stdout) == (status, "")
    assert words in result.stderr
