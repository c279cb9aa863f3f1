"""Recorded traces give the reports that they gave before. `./dev expect` rewrites those."""

import json
import re

import pytest

from support import recorded
from support.recorded import ROOT, TRACES


def assert_includes(now, then, path="report"):
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{path}.{key} is gone"
            assert_includes(now[key], value, f"{path}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, value in enumerate(then):
            assert_includes(now[index], value, f"{path}[{index}]")
    else:
        assert now == then, path


@pytest.mark.parametrize("name", ["format-1", "format-1-ctf-2"])
def test_an_old_format_gives_every_field_that_it_gave(whoheld, name):
    report = whoheld.report(TRACES / name)
    assert report["findings"][0]["culprits"][0]["thread"] == "reload"
    assert_includes(report, json.loads((TRACES / f"{name}.json").read_text()))


@pytest.mark.parametrize("name", recorded.NAMES)
def test_a_recorded_trace_reports_as_expected(whoheld, tmp_path, name):
    trace = recorded.unpack(name, tmp_path)
    whoheld.report(trace)
    for path, text in recorded.outputs(whoheld.binary, name, trace).items():
        assert text == path.read_text(), "If this change is meant, run ./dev expect"


def labels(pattern, files):
    return {label for path in ROOT.glob(files) for label in re.findall(pattern, path.read_text())}


def test_the_traces_cover_every_kind_of_finding_and_resource():
    reports = [json.loads(path.read_text()) for path in TRACES.glob("expected/*.report.json")]

    def kinds(*tables):
        return {row["kind"] for report in reports for table in tables for row in report[table]}

    assert kinds("findings") == labels(r'_rule = \{\s*"(\w+)"', "analysis/findings/*.c")
    resources = kinds("gil", "locks", "queues", "syncs")
    assert resources == labels(r"X\(WH_KIND_\w+, +(\w+)", "probes/kinds.h")
