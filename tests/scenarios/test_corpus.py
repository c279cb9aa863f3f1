"""Real programs have no finding while they are healthy, and the right one once they are not."""

import dataclasses
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import corpus
from support.findings import first_finding, tags
from support.processes import Processes
from support.whoheld import PROGRAMS, Whoheld

# They mostly wait, so several are recorded at a time.
AT_ONCE = 6


@dataclasses.dataclass
class Diagnosis:
    """The first finding's kind, and a pattern and a tag for its first culprit's thread and line."""

    kind: str
    thread: str
    line: str
    load: tuple = (1, 1)  # clients, and the requests of each
    hangs: bool = False


FAULTS = {
    "gunicorn_gthread-call_under_lock": Diagnosis(
        "lock_contention", r"ThreadPoolExecutor-0_\d", "LOCKED", (4, 3)
    ),
    "gunicorn_sync-slow_handler": Diagnosis("pool_exhausted", "MainThread", "SLOW", (6, 3)),
    "waitress-slow_handler": Diagnosis("pool_exhausted", r"waitress-\d", "SLOW", (10, 3)),
    "sqlalchemy-kept_connection": Diagnosis("pool_exhausted", r"waitress-\d", "KEPT", (4, 3)),
    "aiohttp-backtracking": Diagnosis("gil_stall", r"asyncio_\d", "REGEX", (2, 8)),
    "aiohttp-blocked_loop": Diagnosis("loop_blocked", "MainThread", "ON_LOOP", (2, 2)),
    "uvicorn-blocked_loop": Diagnosis("loop_blocked", "MainThread", "ON_LOOP", (2, 2)),
    "gunicorn_gevent-blocked_loop": Diagnosis("loop_blocked", "MainThread", "ON_LOOP", (2, 2)),
    "gunicorn_gevent-call_under_lock": Diagnosis("lock_contention", "MainThread", "LOCKED", (4, 3)),
    "grpc-slow_handler": Diagnosis("pool_exhausted", r"handler_\d", "SLOW", (10, 3)),
    "grpc-opposite_orders": Diagnosis("deadlock", r"handler_\d", "SECOND", (2, 1), hangs=True),
}


@pytest.fixture(scope="module")
def recordings(request, build, tmp_path_factory):
    """A future recording for each test that is to run."""
    idle = 12 if request.config.getoption("slow") else 2.5

    def record(whoheld, name):
        if name not in FAULTS:
            return corpus.record(whoheld, corpus.MEMBERS[name], idle)
        member, fault = name.split("-")
        clients, requests = FAULTS[name].load
        loaded = dataclasses.replace(corpus.MEMBERS[member], clients=clients, requests=requests)
        return corpus.record_fault(whoheld, loaded, fault, FAULTS[name].hangs)

    def record_apart(name, directory):
        processes = Processes(directory, {})
        try:
            return record(Whoheld(build, PROGRAMS, processes), name)
        finally:
            processes.close(keep_lttng=True)

    tests = [item for item in request.session.items if item.path == request.path]
    names = [test.callspec.params["name"] for test in tests]
    pool = ThreadPoolExecutor(AT_ONCE)
    yield {name: pool.submit(record_apart, name, tmp_path_factory.mktemp(name)) for name in names}
    pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("name", corpus.MEMBERS)
def test_healthy(whoheld, default_python, recordings, name):
    recording = recordings[name].result()
    assert recording.traced.answers
    assert recording.traced == recording.untraced

    reports = {"whole": whoheld.report(recording.trace)}
    epoch = reports["whole"]["epoch_ns"]
    for period, (start, end) in recording.periods.items():
        window = ("--from", max(start - epoch, 0) / 1e9, "--to", (end - epoch) / 1e9)
        reports[period] = whoheld.report(recording.trace, *window)
    alarms = [
        f"{period}: {finding['kind']}: {finding['summary']}"
        for period, report in reports.items()
        for finding in report["findings"]
    ]
    assert not alarms, "\n".join([str(recording.trace), *alarms])


@pytest.mark.parametrize("name", FAULTS)
def test_planted_fault(whoheld, default_python, recordings, name):
    expected = FAULTS[name]
    finding = first_finding(whoheld.report(recordings[name].result()), expected.kind)
    culprit = finding["culprits"][0]
    assert re.fullmatch(expected.thread, culprit["thread"]), finding["summary"]
    assert tags(culprit["stack"]) == {expected.line}, finding["summary"]
