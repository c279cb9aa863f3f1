"""The benchmark runs, and its statistics are right. Its figures are not judged here."""

import math
import os
import re
import sys
import tempfile

import pytest

from bench.loops.loops import LOOPS
from bench.modes import MODES
from bench.overhead import Comparison
from bench.ratios import Estimate, describe_ratio, mean_of, median_interval
from bench.targets import verdict
from support.whoheld import ROOT


@pytest.fixture
def bench(whoheld, build):
    """Runs the benchmark, and returns the words of each line."""

    def run(*options, **more):
        command = [sys.executable, "-m", "bench", "--build", build, *options]
        result = whoheld.processes.run(*command, cwd=ROOT / "tests", limit=170, **more)
        assert result.status == 0, result.stdout + result.stderr
        return [line.split() for line in result.stdout.splitlines() if line]

    return run


def test_interval_matches_the_sign_tests_table():
    assert median_interval(range(1, 6)) is None
    assert median_interval(range(1, 7)) == (1, 6)
    assert median_interval(range(1, 16)) == (4, 12)
    assert median_interval(range(1, 101)) == (40, 61)


def test_ratio_is_of_pairs_and_survives_an_outlier():
    baseline = [1, 2, 3, 4, 5, 6, 7, 8, 9]
    times = [2, 4, 6, 8, 10, 12, 14, 16, 900]
    assert describe_ratio(times, baseline) == "2.000  (2.000 to 2.000)"


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (5, 2.776), (12, 2.201), (31, 2.042)])
def test_interval_of_a_mean_matches_students_table(count, t):
    estimate = mean_of(range(count))
    standard_error = math.sqrt((count + 1) / 12)
    assert estimate.high - estimate.value == pytest.approx(t * standard_error, rel=0.01)


def test_many_rounds_do_not_hide_the_luck_of_a_process():
    lucks = (0.9, 1.0, 1.1, 1.2)
    ratio = Comparison([[{"plain": 1, "other": luck}] * 1000 for luck in lucks]).ratio("other")
    assert ratio.low < 0.9 and ratio.high > 1.2


def test_a_verdict_needs_the_whole_interval():
    verdicts = [verdict(Estimate(1.02, 1.01, 1.03), limit) for limit in (1, 1.015, 1.025, 1.03)]
    assert verdicts == ["missed", "within the noise", "within the noise", "met"]


def test_every_mode_runs(bench):
    lines = bench("--workloads=web", "--rounds=1", "--scale=0.05", "--modes=" + ",".join(MODES))
    rows = {row[1]: row for row in lines if row[0] == "web"}
    assert set(rows) == {name for name, mode in MODES.items() if not mode.missing()}
    lost_events, size = rows["recording"][7:9]
    assert lost_events == "0"
    assert float(size) > 0
    assert float(rows["lttng"][8]) > 0


def test_every_hook_has_a_figure(bench, build):
    lines = bench("--parts=hooks", "--modes=recording", "--before", build, "--budget=0.1")
    heading, *rows = lines[-len(LOOPS) - 1 :]
    assert heading[-3:] == ["plain", "recording", "recording_before"]
    assert [row[0] for row in rows] == list(LOOPS)
    assert all(math.isfinite(float(figure)) for row in rows for figure in row[-3:])


def test_start_and_report_are_measured_and_leave_nothing(bench):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        lines = bench(
            "--parts=start,report", "--rounds=1", "--events=20000", env={"TMPDIR": folder}
        )
        assert not os.listdir(folder)
    text = "\n".join(map(" ".join, lines))
    assert len(re.findall(r"^(starting|with) a daemon -?\d", text, re.MULTILINE)) == 2
    peaks = re.findall(r"^[\d,]+ [\d.]+ [\d.]+ (\d+) [\d.]+ ", text, re.MULTILINE)
    assert len(peaks) == 2 and "0" not in peaks
    assert "report's growth for 10 times, at most 11" in text


def test_windows_are_measured(bench):
    lines = bench("--parts=window", "--rounds=1", "--length=20")
    events = [line[-2] for line in lines if line[0] in ("none", "10") and "s," not in line]
    whole, *windows = (int(count.replace(",", "")) for count in events)
    assert windows and all(0.45 * whole < count < 0.55 * whole for count in windows)
