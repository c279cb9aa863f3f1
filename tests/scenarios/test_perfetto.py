"""The Perfetto export, against the Trace Event Format's rules and in Perfetto's own reader."""

import collections
import json

import pytest

from support import perfetto
from support.needs import need
from support.report import STATES, assert_close, matching, only
from support.whoheld import ROOT

SLICES = "slice JOIN thread_track ON thread_track.id = track_id JOIN thread USING (utid)"
LOCATED = f"(SELECT slice.*, thread.name AS thread FROM {SLICES})"
ARROWS = f"flow JOIN {LOCATED} a ON a.id = slice_out JOIN {LOCATED} b ON b.id = slice_in"


@pytest.fixture(scope="module")
def bakery(module_whoheld, default_python):
    return module_whoheld.run(default_python, "page/bakery.py")


def export_text(whoheld, trace):
    result = whoheld("export", trace, "--format", "perfetto", "-o", "-")
    assert result.status == 0, result.stderr
    return result.stdout


def export(whoheld, trace):
    return json.loads(export_text(whoheld, trace))["traceEvents"]


@pytest.fixture(scope="module")
def events(module_whoheld, bakery):
    return export(module_whoheld, bakery.trace)


def nanoseconds(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)


def track(events, name):
    tid = only(events, name="thread_name", args={"name": name})["tid"]
    return matching(events, ph="X", tid=tid)


def longest(slices):
    return max(slices, key=lambda it: it["dur"])


def check_format(events):
    """The rules of Perfetto's importer, which counts each breach as an error."""
    processes = [it["pid"] for it in matching(events, name="process_name")]
    threads = [(it["pid"], it["tid"]) for it in matching(events, name="thread_name")]
    assert len(set(processes)) == len(processes)
    assert len({tid for _, tid in threads}) == len(threads)
    ends = collections.Counter()
    flows = collections.defaultdict(list)
    for event in events:
        assert event.keys() >= {"ph", "name", "cat", "pid", "tid", "ts", "args"}
        assert event["ph"] in "MXCisf" and event["pid"] in processes
        assert event["tid"] > 0 and event["ts"] >= 0  # tid 0 is the kernel's idle thread
        key, (start, end) = (event["pid"], event["tid"]), nanoseconds(event)
        if event["ph"] == "M":
            assert event["args"]["name"]
        elif event["ph"] == "C":
            assert [type(it) for it in event["args"].values()] == [int]
        else:
            assert key in threads
        if event["ph"] == "X":
            assert ends[key] <= start <= end
            ends[key] = end
        elif event["ph"] in "sf":
            flows[event["id"], event["cat"], event["name"]].append(event)
    for start, finish in flows.values():
        assert (start["ph"], finish["ph"], finish["bp"]) == ("s", "f", "e")
        assert start["ts"] <= finish["ts"]


@pytest.fixture(scope="module")
def processor(browser):
    engine = perfetto.find_engine()
    need(engine, "Perfetto", "install micromamba and run ./dev test")
    with perfetto.trace_processor(browser, engine) as processor:
        yield processor


def read_whole(processor, text):
    """Loads an export into Perfetto, which must keep all of it and complain of nothing."""
    events = json.loads(text)["traceEvents"]
    check_format(events)
    processor.load(text.encode())
    assert processor.query("name, value", "stats WHERE severity != 'info' AND value") == []
    counts = collections.Counter(it["ph"] for it in events)
    tables = {"slice": counts["X"] + counts["i"], "flow": counts["s"], "counter": counts["C"]}
    for table, count in tables.items():
        assert len(processor.query("id", table)) == count, table
    assert processor.query("name", "slice WHERE depth > 0 AND dur > 0") == []
    assert processor.query("a.name", f"{ARROWS} WHERE a.cat = 'state' OR a.ts + a.dur > b.ts") == []
    return events


def test_perfetto_reads_tracks_counters_and_stacks(processor, module_whoheld, bakery):
    events = read_whole(processor, export_text(module_whoheld, bakery.trace))
    for name in ("MainThread", "customer", "holder of oven"):
        read = processor.query("ts, ts + dur", f"{LOCATED} WHERE thread = '{name}' AND dur > 0")
        written = [nanoseconds(it) for it in track(events, name) if it["dur"]]
        assert sum(sorted(read), []) == pytest.approx(list(sum(written, ())), abs=2)
    counters = "process_counter_track t JOIN process p USING (upid) WHERE t.name LIKE 'trays%'"
    pid = bakery.report["processes"][0]["pid"]
    assert sorted(processor.query("t.name, pid", counters)) == [
        ["trays depth", pid],
        ["trays peak depth", pid],
    ]
    stack = "extract_arg(arg_set_id, 'args.stack')"
    [[held]] = processor.query(stack, f"{LOCATED} WHERE thread = 'holder of oven' AND dur > 1e8")
    assert "in bake" in held


def test_arrow_leads_from_the_release_to_the_wake_up(processor, module_whoheld, bakery):
    events = read_whole(processor, export_text(module_whoheld, bakery.trace))
    source = f"{ARROWS} WHERE a.thread = 'holder of oven'"
    [[holder, released, waiter, woken]] = processor.query(
        "a.name, a.ts + a.dur, b.thread, b.ts", source
    )
    wait = longest(matching(track(events, "customer"), name="lock_wait"))
    assert (holder, waiter, wait["args"]["woken_by"]) == ("baker", "customer", "baker")
    assert released <= woken == pytest.approx(nanoseconds(wait)[1], abs=3)
    assert "in order" in wait["args"]["stack"]


WAYS = ["get", "put", "simple", "event", "semaphore", "condition", "barrier", "future", "join"]


def test_each_kind_of_wait_has_an_arrow_from_its_waker(processor, whoheld, python):
    events = read_whole(processor, export_text(whoheld, whoheld.run(python, "page/wakes.py").trace))
    waits = [it for it in track(events, "MainThread") if "op" in it["args"] and it["dur"] > 40e3]
    waits = [it for it in waits if it["name"] != "gil_wait" and it["args"]["op"] != "start"]
    wakers = [it["args"].get("woken_by") for it in waits]
    assert list(dict.fromkeys(wakers))[: len(WAYS) + 1] == [*WAYS, None]
    assert {it["args"].get("woken_by") for it in waits if it["args"]["op"] == "acquire"} <= {
        "semaphore",
        None,
    }

    columns = "a.thread, extract_arg(a.arg_set_id, 'args.stack')"
    arrows = processor.query(columns, f"{ARROWS} WHERE a.name = 'wakes MainThread'")
    assert {thread for thread, stack in arrows if "in wake" in (stack or "")} >= {*WAYS} - {"join"}
    assert "join" in dict(arrows)


def test_perfetto_reads_many_processes_and_old_traces(processor, whoheld, default_python):
    code = "import os, sys\nif os.fork(): os.wait(); os.execv(sys.executable, ['python', '-c', ''])"
    read_whole(
        processor, export_text(whoheld, whoheld.run_command(default_python, "-c", code).trace)
    )
    assert len(processor.query("pid", "process WHERE name LIKE '%python%'")) == 3
    read_whole(processor, export_text(whoheld, ROOT / "tests/traces/format-1"))


def test_other_states_have_their_sampled_stacks(events):
    asleep = longest(matching(track(events, "baker"), name="blocked"))["args"]
    assert asleep["sampled"] and asleep["stack"].startswith("bakery.py:17 in bake")
    running = matching(track(events, "MainThread"), name="gil_held")
    assert any("bakery.py:56 in" in it["args"].get("stack", "") for it in running)
    assert any("in fidget" in it["args"].get("stack", "") for it in track(events, "fidget"))


def test_thread_that_never_wakes_has_a_stack(whoheld, default_python):
    code = "import time\ndef hang(): time.sleep(60)\nhang()"
    run = whoheld.run_command(default_python, "-c", code, flags=["--timeout", 1], status=124)
    last = longest(track(export(whoheld, run.trace), "MainThread")[-3:])
    assert last["name"] == "blocked" and "in hang" in last["args"]["stack"]


def test_slices_agree_with_the_report(events, bakery):
    process = only(events, name="process_name")
    assert process["pid"] == bakery.report["processes"][0]["pid"]
    assert process["args"]["name"].endswith("bakery.py")
    for thread in bakery.report["threads"]:
        slices = track(events, thread["name"])
        assert {it["tid"] for it in slices} == {thread["tid"]}
        assert {it["name"] for it in slices} <= {*STATES, "mix"}
        assert_close(sum(it["dur"] for it in slices) * 1000, thread["end_ns"] - thread["start_ns"])
        for state in ("lock_wait", "queue_wait", "sync_wait"):
            drawn_us = sum(it["dur"] for it in matching(slices, name=state))
            assert_close(drawn_us * 1000, thread["time_ns"][state])
    assert matching(track(events, "fidget"), name="mix")
    assert [it["name"] for it in track(events, "spans in customer")] == ["order"]
    assert track(events, "collections in MainThread")
    assert max(it["args"]["depth"] for it in matching(events, ph="C", name="trays peak")) == 3
    assert matching(events, ph="C", name="trays")[-1]["args"] == {"depth": 0}
