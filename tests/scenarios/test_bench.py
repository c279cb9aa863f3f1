"""The benchmark runs, and its statistics are right. Its figures are not judged here."""

import sys

from bench.modes import MODES
from bench.ratios import describe_ratio, median_interval
from support.whoheld import ROOT


def test_interval_matches_the_sign_tests_table():
    assert median_interval(range(1, 6)) is None
    assert median_interval(range(1, 7)) == (1, 6)
    assert median_interval(range(1, 16)) == (4, 12)
    assert median_interval(range(1, 101)) == (40, 61)


def test_ratio_is_of_pairs_and_survives_an_outlier():
    baseline = [1, 2, 3, 4, 5, 6, 7, 8, 9]
    times = [2, 4, 6, 8, 10, 12, 14, 16, 900]
    assert describe_ratio(times, baseline) == "2.000  (2.000 to 2.000)"


def test_every_mode_runs(whoheld, build):
    options = ["--build", build, "--workloads=web", "--rounds=1", "--scale=0.05"]
    options = [*options, "--modes=" + ",".join(MODES)]
    result = whoheld.processes.run(sys.executable, "-m", "bench", *options, cwd=ROOT / "tests")
    assert result.status == 0, result.stderr
    rows = {row[1]: row for row in map(str.split, result.stdout.splitlines()) if row[:1] == ["web"]}
    assert set(rows) == {name for name, mode in MODES.items() if not mode.missing()}
    lost_events, size = rows["recording"][-2:]
    assert lost_events == "0"
    assert float(size) > 0
