"""Traces as users bring them: moved, merged, cut, damaged, or no trace at all."""

import json
import os
import random
import re
import shutil
import struct

import pytest

from support import recorded
from support.capture import container, output_of
from support.report import MS, Report, notices
from support.whoheld import ROOT

KEYFRAMES = 50
THREADS = 5
PACKET_SIZE_AT = 56


@pytest.fixture(scope="module")
def record(module_whoheld, compile_c):
    """Records made-up events with known figures: see programs/report/emitter.c."""
    emitter = compile_c("report/emitter.c", flags=(f"-I{ROOT}",))
    provider = module_whoheld.library.with_name("libwhoheld-probes.so")

    def record(version=1, keyframes=KEYFRAMES, threads=THREADS):
        trace = module_whoheld.new_trace()
        module_whoheld("run", "-o", trace, emitter, provider, version, keyframes, threads)
        return next(trace.rglob("emitter-*"))

    return record


@pytest.fixture(scope="module")
def original(record):
    return record()


@pytest.fixture
def trace(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def streams(trace):
    return sorted((path for path in trace.glob("*_*")), key=lambda path: -path.stat().st_size)


def packets(stream):
    data = stream.read_bytes()
    while data:
        size = struct.unpack_from("Q", data, PACKET_SIZE_AT)[0] // 8
        yield data[:size]
        data = data[size:]


def refusal(whoheld, *folders):
    result = whoheld("report", *folders)
    assert (result.status, result.stdout) == (1, "")
    return result.stderr


def assert_true_figures(report):
    """However much of the trace is left, each waiter waited for 40% of its recorded life."""
    for thread in report["threads"]:
        if thread["name"] != "holder" and thread["tid"] > 1:
            assert (
                thread["time_ns"]["lock_wait"] * 10 == (thread["end_ns"] - thread["start_ns"]) * 4
            )


def test_a_sound_trace_gives_exact_figures(whoheld, trace):
    report = whoheld.report(trace)
    assert (report["partial"], report["notices"]) == (False, [])
    assert report["duration_ns"] == KEYFRAMES * 100 * MS
    lock = report.lock(name="the_lock")
    assert lock["acquisitions"] == KEYFRAMES * THREADS
    assert lock["wait_ns"] == KEYFRAMES * (THREADS - 1) * 40 * MS
    assert sum(row["time_ns"] for row in report["blocked_by"]) == lock["wait_ns"]


def test_place_and_repetition_change_nothing(whoheld, original, trace, tmp_path):
    expected = whoheld.report(original)
    moved = shutil.copytree(trace, tmp_path / "parent" / "мой след 追跡" / os.fsdecode(b"\xff"))
    (moved / "report.txt").write_text("saved beside the streams")
    (moved / "loop").symlink_to(tmp_path)
    assert whoheld.report(moved) == expected
    assert whoheld.report(tmp_path) == expected
    assert whoheld.report(trace, original, trace) == expected


def test_traces_merge_on_one_clock(whoheld, original, record):
    report = whoheld.report(record(), original)
    first, second = report["processes"]
    assert first["pid"] == whoheld.report(original)["processes"][0]["pid"]
    assert 0 == first["start_ns"] < second["start_ns"]
    assert report["duration_ns"] == second["end_ns"]
    assert len(report["threads"]) == 2 * THREADS


def test_many_traces_need_few_descriptors(whoheld, original, tmp_path):
    """Copies with UUIDs of their own, as when several sessions record one process."""
    uuid = streams(original)[0].read_bytes()[4:20]
    for number in range(60):
        other = uuid[:-1] + bytes([number])
        copy = shutil.copytree(original, tmp_path / "many" / str(number))
        for path in (copy / "metadata", *streams(copy)):
            data = path.read_bytes().replace(uuid, other)
            path.write_bytes(data.replace(uuid.hex()[-12:].encode(), other.hex()[-12:].encode()))
    limit = 24 + os.cpu_count()
    script = f'ulimit -n {limit}; exec "$0" report --json "$1"'
    result = whoheld.processes.run("sh", "-c", script, whoheld.binary, tmp_path / "many")
    assert json.loads(result.stdout) == whoheld.report(original)


def test_chunks_in_any_order_are_one_trace(whoheld, record, tmp_path):
    whole = record(keyframes=400, threads=40)
    assert len(list(packets(streams(whole)[0]))) > 1
    for name, part in (("b-early", slice(1)), ("a-late", slice(1, None))):
        (tmp_path / name).mkdir()
        shutil.copy(whole / "metadata", tmp_path / name)
        for stream in streams(whole):
            (tmp_path / name / stream.name).write_bytes(b"".join(list(packets(stream))[part]))
    assert whoheld.report(tmp_path / "a-late", tmp_path / "b-early") == whoheld.report(whole)

    capped = whoheld.report(tmp_path / "a-late")
    assert not capped["partial"]
    assert 0 < capped["duration_ns"] < 400 * 100 * MS
    assert capped.lock(name="the_lock")["wait_ns"] * 10 == capped["duration_ns"] * 4 * 39


def test_what_is_no_trace_is_refused_with_a_fix(whoheld, trace, tmp_path):
    assert "No such file or directory" in refusal(whoheld, tmp_path / "absent")
    assert "No such file or directory" in refusal(whoheld, trace, tmp_path / "absent")
    assert "is a file, and a trace is a folder" in refusal(whoheld, trace / "metadata")
    (tmp_path / "other").mkdir()
    assert "the trace is empty" in refusal(whoheld, tmp_path / "other")
    (tmp_path / "other" / "notes_1").write_text("not a stream")
    assert re.search("is not a trace.*whoheld run", refusal(whoheld, tmp_path / "other"))
    shutil.copytree(trace, tmp_path / "parent" / ".trace")
    assert "hidden" in refusal(whoheld, tmp_path / "parent")
    assert whoheld("report").status == 2


def test_a_newer_format_is_refused_or_left_out(whoheld, original, record):
    newer = record(version=2)
    assert re.search("format 2.*Install a later whoheld", refusal(whoheld, newer))
    report = whoheld.report(newer, original, lossless=False)
    assert (report["partial"], notices(report)) == (True, {"newer_format"})
    assert len(report["processes"]) == 1


def rewrite_metadata(trace, old, new):
    data = (trace / "metadata").read_bytes()
    assert old in data
    assert len(old) == len(new)
    (trace / "metadata").write_bytes(data.replace(old, new))


def test_unknown_events_and_fields_are_skipped(whoheld, trace):
    rewrite_metadata(trace, b"whoheld:histogram", b"whoheld:telepathy")
    rewrite_metadata(trace, b"acquisitions", b"later_things")
    report = whoheld.report(trace)
    assert (report["partial"], notices(report)) == (False, {"unknown_events"})
    lock = report.lock(name="the_lock")
    assert (lock["acquisitions"], lock["waits"]["median_ns"]) == (0, None)
    assert lock["wait_ns"] == KEYFRAMES * (THREADS - 1) * 40 * MS


def test_other_providers_are_ignored(whoheld, original, record, tmp_path):
    foreign = shutil.copytree(record(), tmp_path / "foreign")
    rewrite_metadata(foreign, b'"whoheld:', b'"another:')
    assert "no whoheld events" in refusal(whoheld, foreign)
    assert whoheld.report(foreign, original) == whoheld.report(original)


@pytest.mark.parametrize("kept", [None, 0, 100, 5000])
def test_missing_or_cut_metadata_is_named(whoheld, trace, kept):
    if kept is None:
        (trace / "metadata").unlink()
    else:
        os.truncate(trace / "metadata", kept)
    assert "'metadata' file" in refusal(whoheld, trace)


@pytest.mark.parametrize("share", [0.3, 0.8])
def test_a_truncated_stream_gives_a_partial_report(whoheld, trace, tmp_path, share):
    stream = streams(trace)[0]
    os.truncate(stream, int(stream.stat().st_size * share))
    before = stream.read_bytes()
    report = whoheld.report(trace, lossless=False)
    assert report["partial"]
    assert "damaged_stream" in notices(report)
    assert len(report["threads"]) == THREADS
    assert_true_figures(report)

    scratch = tmp_path / "scratch"
    scratch.mkdir()
    assert "This report is partial" in whoheld("report", trace, env={"TMPDIR": scratch}).stdout
    assert (stream.read_bytes(), list(scratch.iterdir())) == (before, [])


def test_a_cut_trace_opens_when_the_temporary_folder_is_full(whoheld, trace, tmp_path):
    stream = streams(trace)[0]
    os.truncate(stream, stream.stat().st_size // 2)
    full = tmp_path / "full"
    full.mkdir()
    script = 'cat /dev/zero >"$TMPDIR/all"; "$0" report --json "$1" && test -z "$(ls /dev/shm)"'
    command = [*container("64m", {full: "1m"}), "sh", "-c", script, whoheld.binary, trace]
    report = json.loads(output_of(whoheld, *command, env={"TMPDIR": full}))
    assert report == whoheld.report(trace, lossless=False)


def test_an_emptied_stream_is_named(whoheld, trace):
    stream = streams(trace)[0]
    os.truncate(stream, 0)
    result = whoheld("report", trace, "--json")
    assert f"{stream} is truncated" in result.stdout + result.stderr


def test_a_damaged_index_costs_nothing(whoheld, original, trace):
    for index in (trace / "index").iterdir():
        data = index.read_bytes()
        index.write_bytes(data[:16] + b"\x7f" + data[17:])
    assert whoheld.report(trace) == whoheld.report(original)


@pytest.mark.parametrize("name", ["metadata", "stream"])
def test_seeded_damage_never_crashes(whoheld, trace, name):
    path = trace / "metadata" if name == "metadata" else streams(trace)[0]
    sound = path.read_bytes()
    for seed in range(int(os.environ.get("WHOHELD_TEST_SEEDS", "40"))):
        dice = random.Random(seed)
        data = bytearray(sound)
        start = dice.randrange(dice.choice([100, len(data), len(data)]))
        size = dice.choice([1, 1, 8, 300])
        data[start : start + size] = dice.randbytes(size)
        path.write_bytes(data)
        result = whoheld("report", trace, "--json")
        assert result.status in (0, 1), f"seed {seed}: {result.stderr}"
        if result.status:
            assert result.stderr.startswith("whoheld: "), f"seed {seed}"
        else:
            Report(json.loads(result.stdout)).check()


def test_streams_that_end_within_a_batch_of_events_are_read(whoheld, tmp_path):
    """At these lengths babeltrace2 2.0 leaves an error behind, and aborts if it finds that."""
    trace = recorded.unpack("locks", tmp_path)
    for name, length in (("whoheld_0", 399), ("whoheld_1", 3827)):
        os.truncate(next(trace.glob(f"ctf/ust/pid/*-57-*/{name}")), length)
    report = whoheld.report(trace, lossless=False)
    assert "damaged_stream" in notices(report)
    assert len(report["processes"]) == 3
