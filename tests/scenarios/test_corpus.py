"""Real programs have no finding while they are healthy, and the right one once they are not."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import corpus
from support.processes import Processes
from support.whoheld import PROGRAMS, Whoheld

# They mostly idle, so several are recorded at a time.
AT_ONCE = 4


@pytest.fixture(scope="module")
def recordings(request, build, tmp_path_factory):
    """A future recording of each member whose test is to run."""
    idle = 12 if request.config.getoption("slow") else 2.5

    def record(name, directory):
        processes = Processes(directory, {})
        try:
            return corpus.record(Whoheld(build, PROGRAMS, processes), corpus.MEMBERS[name], idle)
        finally:
            processes.close(keep_lttng=True)

    tests = [item for item in request.session.items if item.function is test_healthy]
    names = [test.callspec.params["name"] for test in tests]
    pool = ThreadPoolExecutor(AT_ONCE)
    yield {name: pool.submit(record, name, tmp_path_factory.mktemp(name)) for name in names}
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
    found = [
        (period, f["summary"]) for period, report in reports.items() for f in report["findings"]
    ]
    assert found == []
