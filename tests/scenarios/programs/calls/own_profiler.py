"""Installs a profiler of its own between two runs of calls, and prints what that saw."""

import cProfile
import json
import sys
import threading

seen = []


def step():
    pass


def with_cprofile():
    profiler = cProfile.Profile()
    profiler.enable()
    step()
    profiler.disable()
    seen.extend(row.code for row in profiler.getstats())


def with_setprofile():
    events = []
    sys.setprofile(lambda frame, event, _: events.append((event, frame.f_code)))
    step()
    sys.setprofile(None)
    assert [event for event, _ in events] == ["call", "return", "c_call"], events
    seen.append(events[0][1])


def with_none():
    sys.setprofile(None)


def in_thread():
    thread = threading.Thread(target=with_cprofile)
    thread.start()
    thread.join()


def with_tracers_ids():
    for tool in (3, 4):
        sys.monitoring.use_tool_id(tool, "mine")
    start = sys.monitoring.events.PY_START
    sys.monitoring.register_callback(3, start, lambda code, _: seen.append(code))
    sys.monitoring.set_events(3, start)
    step()
    sys.monitoring.set_events(3, 0)


assert sys.getprofile() is None
step()
globals()[sys.argv[1]]()
step()
print(json.dumps(seen.count(step.__code__)))
