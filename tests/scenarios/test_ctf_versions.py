"""A trace in either CTF opens, whichever babeltrace2 this build has."""

import os
import shutil

import pytest

from support.report import notices
from support.whoheld import ROOT

TRACES = ROOT / "tests" / "traces"


def test_traces_of_both_ctfs_merge_in_order_of_time(whoheld):
    report = whoheld.report(TRACES)
    assert [process["python"][:4] for process in report["processes"]] == ["3.11", "3.14"]
    assert report["duration_ns"] // (24 * 3600 * 10**9) == 4


@pytest.mark.parametrize("kept", [0, 100, 40_000])
def test_cut_metadata_of_ctf_2_is_named(whoheld, tmp_path, kept):
    trace = shutil.copytree(TRACES / "format-1-ctf-2", tmp_path / "copy")
    os.truncate(trace / "metadata", kept)
    result = whoheld("report", trace)
    assert result.status == 1
    assert "'metadata' file" in result.stderr


def test_a_cut_stream_of_ctf_2_is_read_up_to_the_cut(whoheld, tmp_path):
    trace = shutil.copytree(TRACES / "format-1-ctf-2", tmp_path / "copy")
    os.truncate(trace / "whoheld_0", (trace / "whoheld_0").stat().st_size - 8)
    report = whoheld.report(trace, lossless=False)
    assert notices(report) == {"damaged_stream"}
    assert report["locks"] == whoheld.report(TRACES / "format-1-ctf-2")["locks"]


@pytest.mark.parametrize("name", ["format-1", "format-1-ctf-2"])
@pytest.mark.parametrize("kept", [0, 8192])
def test_spare_metadata_stands_in_for_what_was_never_written(whoheld, tmp_path, name, kept):
    trace = shutil.copytree(TRACES / name, tmp_path / "ctf" / "ust" / "pid" / "python3")
    shutil.copy(trace / "metadata", tmp_path / "ctf" / "spare-metadata")
    os.truncate(trace / "metadata", kept)
    for stream in trace.glob("whoheld_*"):
        data = stream.read_bytes()
        stream.write_bytes(data.replace(data[4:20], bytes(range(16))))
    report = whoheld.report(trace, lossless=False)
    assert (report["partial"], notices(report)) == (True, {"unfinished"})
    assert report["locks"] == whoheld.report(TRACES / name)["locks"]
