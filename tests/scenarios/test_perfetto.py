"""The Perfetto export, against the Trace Event Format's rules and in Chromium's own reader."""

import collections
import json

import pytest

from support.report import STATES, assert_close, matching, only


@pytest.fixture(scope="module")
def bakery(module_whoheld, default_python):
    return module_whoheld.run(default_python, "page/bakery.py")


def export(whoheld, trace):
    result = whoheld("export", trace, "--format", "perfetto", "-o", "-")
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)["traceEvents"]


@pytest.fixture(scope="module")
def events(module_whoheld, bakery):
    return export(module_whoheld, bakery.trace)


def nanoseconds(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)


def track(events, name):
    tid = only(events, name="thread_name", args={"name": name})["tid"]
    return matching(events, ph="X", tid=tid)


def slice_under(events, flow):
    moment, _ = nanoseconds(flow)
    slices = matching(events, ph="X", pid=flow["pid"], tid=flow["tid"])
    [found] = [it for it in slices if nanoseconds(it)[0] <= moment < nanoseconds(it)[1]]
    return found


def check_format(events):
    """Returns the slices that each arrow joins."""
    processes = [it["pid"] for it in matching(events, name="process_name")]
    threads = [(it["pid"], it["tid"]) for it in matching(events, name="thread_name")]
    assert len(set(processes)) == len(processes) and len(set(threads)) == len(threads)
    ends = collections.Counter()
    for event in events:
        assert event.keys() >= {"ph", "name", "cat", "pid", "tid", "ts", "args"}
        assert event["ph"] in "MXCsf" and event["pid"] in processes and event["ts"] >= 0
        if event["ph"] == "X":
            key, (start, end) = (event["pid"], event["tid"]), nanoseconds(event)
            assert key in threads and ends[key] <= start <= end
            ends[key] = end
    arrows = []
    for start in matching(events, ph="s"):
        finish = only(events, ph="f", bp="e", id=start["id"], name=start["name"], cat=start["cat"])
        assert start["ts"] <= finish["ts"]
        arrows.append((slice_under(events, start), slice_under(events, finish)))
    return arrows


def test_arrow_leads_from_the_release_to_the_wake_up(events):
    [(hold, wait)] = [it for it in check_format(events) if it[0]["args"]["resource"] == "oven"]
    assert hold in track(events, "holder of oven") and hold["name"] == "baker"
    assert wait in track(events, "customer") and wait["name"] == "lock_wait"
    assert "in bake" in hold["args"]["stack"] and "in order" in wait["args"]["stack"]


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


def test_process_that_calls_exec_has_tracks_for_each_image(whoheld, default_python):
    code = "import os, sys; os.execv(sys.executable, ['python', '-c', ''])"
    events = export(whoheld, whoheld.run_command(default_python, "-c", code).trace)
    check_format(events)
    assert len(matching(events, name="process_name")) == 2


def test_chromium_reads_it(browser, events):
    """The performance panel of Chromium's developer tools has a reader of this format."""
    browser.driver.get("devtools://devtools/bundled/trace_app.html")
    read = browser.evaluate(
        """const { TraceModel } = await import("./models/trace/trace.js");
        const model = TraceModel.Model.createWithAllHandlers();
        await model.parse(arguments[0]);
        const { Renderer } = model.parsedTrace().data;
        const threads = [...Renderer.processes.values()].flatMap((it) => [...it.threads.values()]);
        return threads.map((it) => [it.name, it.entries.length]);""",
        events,
    )
    slices = dict(read)
    for name in ("MainThread", "customer", "holder of oven"):
        assert slices[name] == len(track(events, name))
