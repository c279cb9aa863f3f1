"""A trace of every format version still opens, and gives every field that it gave then."""

import json
from pathlib import Path

import pytest

TRACES = Path(__file__).parents[1] / "traces"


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
def test_recorded_trace_reports_as_it_did(whoheld, name):
    report = whoheld.report(TRACES / name)
    assert report["findings"][0]["culprits"][0]["thread"] == "reload"
    assert_includes(report, json.loads((TRACES / f"{name}.json").read_text()))
