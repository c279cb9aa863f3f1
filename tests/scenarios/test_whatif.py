"""The critical path, predictions, and when there must be none. The benchmark has their accuracy."""

import json

import pytest

from support.report import only
from support.whoheld import PROGRAMS

PHASES = PROGRAMS / "whatif/phases.py"
LINES = {
    text.split("# ")[-1]: number
    for number, text in enumerate(PHASES.read_text().splitlines(), 1)
    if "  # " in text
}


@pytest.fixture(scope="module")
def phases(module_whoheld, default_python):
    return module_whoheld.run(default_python, PHASES)


def predict(whoheld, run, *change):
    result = whoheld("whatif", run.trace, *change, "--json")
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)


def faster(tag, percent):
    return "--faster", f"phases.py:{LINES[tag]}={percent}"


def line_of(row):
    return next((frame["line"] for frame in row["stack"] if frame["own"]), None)


@pytest.mark.parametrize(
    ("change", "gains"),
    [
        (("--unlock", "cache_lock"), {"lock": 3 / 4}),
        (("--unlock", "side_lock"), {}),
        (("--unlock", "slots"), {"slots": 2 / 3}),
        (faster("LOOK_UP", 80), {"lock": 0.8}),
        (faster("TIDY", 100), {}),
        (faster("DOWNLOAD", 90), {"line": 1 / 3}),
        ((*faster("DOWNLOAD", 90), "--unlock", "side_lock"), {"line": 5 / 6}),
        (("--workers", "pool=8"), {"pool": 3 / 4}),
        (("--workers", "pool=1000"), {"pool": 7 / 8}),
        (("--workers", "pool=1"), {"pool": -1}),
        (("--workers", "slots=3"), {"slots": 2 / 3}),
        (("--no-gil",), {}),
    ],
    ids=lambda value: " ".join(value),
)
def test_a_change_gains_what_its_phase_can(whoheld, phases, change, gains):
    answer = predict(whoheld, phases, *change)
    recorded = answer["recorded_ns"]
    expected = recorded - sum(phases.truth[name] * share for name, share in gains.items())
    assert recorded == phases.report["duration_ns"]
    assert answer["predicted_ns"] == pytest.approx(expected, abs=0.04 * recorded)
    assert answer["low_ns"] <= expected <= answer["high_ns"]


def test_the_next_limit_is_a_finding_with_its_line(whoheld, phases):
    others = ("--unlock", "cache_lock", "--workers", "pool=16", "--workers", "slots=3")
    limit = predict(whoheld, phases, *faster("DOWNLOAD", 90), *others)["next"]
    assert (limit["kind"], limit["resource"]["name"]) == ("lock_contention", "side_lock")
    assert line_of(limit["culprits"][0]) == LINES["TIDY"]
    assert limit.keys() == phases.report["findings"][0].keys()


def test_findings_give_their_gain_and_rank_by_it(phases):
    findings = {row["resource"]["name"]: row for row in phases.report["findings"]}
    assert list(findings).index("side_lock") > list(findings).index("slots")
    assert findings["side_lock"]["cost_ns"] > findings["slots"]["cost_ns"]
    assert "without side_lock ends hardly any sooner" in findings["side_lock"]["advice"]
    assert "A replay without cache_lock takes" in findings["cache_lock"]["advice"]
    gain = findings["cache_lock"]["prediction"]
    assert gain["low_ns"] < gain["recorded_ns"] - phases.truth["lock"] * 3 / 4 < gain["high_ns"]


def test_the_critical_path_has_the_lines_that_set_the_length(phases):
    path = phases.report["critical_path"]
    assert sum(part["time_ns"] for part in path["parts"]) == phases.report["duration_ns"]
    for tag, name in (("LOOK_UP", "lock"), ("DOWNLOAD", "line")):
        time_ns = sum(part["time_ns"] for part in path["parts"] if line_of(part) == LINES[tag])
        assert time_ns == pytest.approx(phases.truth[name], rel=0.15)
    assert LINES["TIDY"] not in map(line_of, path["parts"])
    assert "Critical path" in phases.stderr


def test_a_busy_thread_off_the_path_is_named(whoheld, default_python):
    run = whoheld.run(default_python, "whatif/kinds.py", "uneven")
    assert only(run.report["critical_path"]["off_path"])["thread"] == "shorter"
    assert "Busy, but off the path" in run.stderr


def test_the_text_has_the_figures_and_what_they_assume(whoheld, phases):
    text = whoheld("whatif", phases.trace, "--unlock", "cache_lock").stdout
    assert text.startswith("whoheld whatif: without cache_lock\n")
    for label in ("recorded", "predicted", "next", "assuming"):
        assert f"\n  {label} " in text


@pytest.mark.parametrize(
    ("change", "nearest"),
    [
        (("--unlock", "cahce_lock"), "cache_lock"),
        (("--workers", "poll=2"), "pool"),
        (("--faster", f"phases.py:{LINES['DOWNLOAD'] + 1}=50"), f"phases.py:{LINES['DOWNLOAD']}"),
        (("--faster", f"phase.py:{LINES['TIDY']}=50"), f"phases.py:{LINES['TIDY']}"),
    ],
)
def test_an_unknown_name_gets_the_near_matches(whoheld, phases, change, nearest):
    result = whoheld("whatif", phases.trace, *change)
    assert (result.status, result.stdout) == (1, "")
    assert result.stderr.splitlines()[1].strip() == nearest


@pytest.mark.parametrize(
    "change",
    ["", "--faster=a.py=5", "--faster=a.py:1=101", "--faster=a.py:1=nan", "--workers=pool=0"],
)
def test_a_change_that_makes_no_sense_is_refused(whoheld, phases, change):
    assert whoheld("whatif", phases.trace, *change.split()).status == 2


def test_no_gil_gains_only_what_the_cpus_allow(whoheld, default_python):
    answer = predict(
        whoheld, whoheld.run(default_python, "whatif/kinds.py", "on_one_cpu"), "--no-gil"
    )
    assert answer["cpus"] == 1
    assert answer["high_ns"] > 0.4e9  # the CPU time of its two threads
    assert answer["next"]["kind"] == "oversubscribed"


@pytest.mark.parametrize(
    ("program", "kind"),
    [("timed", "paced"), ("serving", "paced"), ("signalling", "thin"), ("killed", "unfinished")],
)
def test_no_number_where_it_would_be_wrong(whoheld, default_python, program, kind):
    run = whoheld.run(default_python, "whatif/kinds.py", program, status=None)
    answer = predict(whoheld, run, "--no-gil")
    assert answer["refusal"]["kind"] == kind
    assert [answer[key] for key in ("predicted_ns", "low_ns", "high_ns", "next")] == [None] * 4
    assert not any(finding["prediction"] for finding in run.report["findings"])
    assert "No prediction." in whoheld("whatif", run.trace, "--no-gil").stdout
