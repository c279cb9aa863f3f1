"""When `whoheld diff` fails a build: noise, chosen figures, budgets and accepted findings."""

import json

import pytest

from support.report import MS, only

THRESHOLD = ["--threshold", 20]


def report(**parts):
    empty = {"threads": [], "locks": [], "queues": [], "findings": []}
    return {"format": 1, "duration_ns": 1000 * MS, **empty, **parts}


def lock(wait_ms, scatter_ms=0):
    row = {"kind": "Lock", "name": "till", "wait_ns": wait_ms * MS}
    return {"locks": [{**row, "scatter": {"wait_ns": scatter_ms * MS}}]}


def machine(core_wait_ms, others_cores=1, used_ms=200):
    process = {"cpus": 2, "cpu_ns": used_ms * MS, "core_wait_ns": core_wait_ms * MS}
    return {"processes": [{**process, "others_cores": others_cores}]}


def cpu(used_ms, tracer_ms):
    process = {"cpu_ns": used_ms * MS, "tracer_cpu_ns": tracer_ms * MS, "end_ns": 1000 * MS}
    return {"processes": [process], "threads": [{"name": "main", "cpu_ns": used_ms * MS}]}


def timed(calls=400, median_ms=5, p99_ms=8, least_p99_ms=None, section="timed"):
    row = {"name": "app:handle", "calls": calls}
    if calls:
        row |= {"median_ns": median_ms * MS, "p99_ns": p99_ms * MS}
        row["range"] = {"p99_ns": [(least_p99_ms or p99_ms) * MS, p99_ms * MS]}
    return {section: [row]}


def finding(kind, cost_ms):
    return {"findings": [{"kind": kind, "resource": {"name": "till"}, "cost_ns": cost_ms * MS}]}


@pytest.fixture
def gate(whoheld):
    """Each side is the parts of a report, or a list of such. Gives the reasons for failing."""

    def compare(before, after, *flags, status=None):
        sides = []
        for option, side in (("--before", before), ("--after", after)):
            for parts in side if isinstance(side, list) else [side]:
                sides += [option, whoheld.new_trace()]
                sides[-1].write_text(json.dumps(report(**parts)))
        result = whoheld("diff", *sides, *flags)
        if status:
            assert result.status == status
            return result.stderr
        verdict = result.stdout.rpartition(":\n")[2] if result.status else ""
        assert result.status == bool(verdict), result.stderr
        return " ".join(verdict.split())

    return compare


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (lock(100, 20), lock(160, 20), ""),
        (lock(100, 5), lock(160, 5), "till: wait grew from 100 ms to 160 ms."),
        (lock(0), lock(160, 100), "till: wait grew from 0 s to 160 ms."),
        (lock(100), lock(300) | machine(200), ""),
        (lock(100), lock(400) | machine(200), "till: wait grew from 100 ms to 400 ms."),
        (lock(100), lock(300) | machine(200, 0), ""),
        (lock(100), lock(300) | machine(200, 0, 1800), "till: wait grew from 100 ms to 300 ms."),
        (lock(100), lock(300) | machine(200, 1, 1800), ""),
        (cpu(100, 4), cpu(150, 9), ""),
        (cpu(1000, 30), cpu(1500, 39), ""),
        (cpu(100, 4), cpu(128, 4), ""),
        (
            cpu(100, 4),
            cpu(132, 4),
            "all threads: CPU grew from 100 ms to 132 ms. main: CPU grew from 100 ms to 132 ms.",
        ),
        (
            cpu(100, 4),
            cpu(200, 40),
            "all threads: CPU grew from 100 ms to 200 ms. main: CPU grew from 100 ms to 200 ms.",
        ),
        (timed(), timed(p99_ms=150, least_p99_ms=8), ""),
        (timed(), timed(median_ms=8, p99_ms=30) | machine(1500), ""),
        (
            timed(),
            timed(p99_ms=150) | machine(5000),
            "app:handle: p99 grew from 8.00 ms to 150 ms.",
        ),
        (timed(), timed(calls=4) | machine(500), "app:handle: calls fell from 400 to 4."),
        (timed(), timed(calls=350), ""),
        (timed(), timed(calls=800), ""),
        (timed(1), timed(0), "app:handle: it had 1 call, and now none has ended."),
        (timed(), {}, "app:handle: it had 400 calls, and now it is not in the recording."),
        (timed(2, section="spans"), {}, ""),
        (lock(49), lock(51) | finding("lock_contention", 51), ""),
        ([lock(100), lock(102), lock(98)], [lock(100), lock(900), lock(104)], ""),
        ([lock(60), lock(100), lock(140)], [lock(100), lock(140), lock(180)], ""),
        (
            [lock(100, 15)] * 4,
            [lock(140, 15)] * 4,
            "till: wait grew from 100 ms to 140 ms.",
        ),
    ],
)
def test_only_more_than_noise_fails(gate, before, after, reason):
    assert gate(before, after, *THRESHOLD) == reason


def test_a_given_noise_replaces_the_measured_one(gate):
    assert gate(lock(100, 20), lock(160, 20) | machine(200), *THRESHOLD, "--noise", 10)


def test_chosen_figures(gate):
    sides = lock(100) | timed(), lock(200) | timed(p99_ms=20)
    assert gate(*sides, *THRESHOLD, "--gate", "median,calls") == ""
    assert gate(*sides, *THRESHOLD, "--gate", "Timed.P99_ns:app:*").startswith("app:handle: p99")
    assert gate(*sides, *THRESHOLD, "--gate", "locks") == "till: wait grew from 100 ms to 200 ms."


def test_budgets(gate):
    assert gate(timed(), timed(), "--budget", "p99=8ms", "--budget", "findings=0") == ""
    assert gate(timed(), timed(), "--budget", "p99:app:handle=0.005 s") == (
        "app:handle: p99 is 8.00 ms, over its budget of 5.00 ms."
    )
    assert "is unknown" in gate(timed(), timed(0), "--budget", "p99=8ms")


@pytest.mark.parametrize("pattern", ["lock_contention", "till", "lock_contention on t*"])
def test_an_accepted_finding_passes_with_its_wait(gate, pattern):
    after = lock(300) | finding("lock_contention", 300)
    assert "this finding is new, and cost 300 ms" in gate(lock(0), after, *THRESHOLD)
    assert gate(lock(0), after, *THRESHOLD, "--accept", pattern) == ""


def test_only_the_accepted_finding_passes(gate):
    sides = {}, finding("lock_order", 0)
    assert gate(*sides, *THRESHOLD, "--accept", "lock_order") == ""
    assert gate(*sides, *THRESHOLD, "--accept", "deadlock") == (
        "lock_order on till: this finding is new."
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--gate", "p99"], "give that too"),
        ([*THRESHOLD, "--gate", "p98"], "'p98' is not a figure"),
        ([*THRESHOLD, "--gate", "p99:app:handel"], "neither side has a row"),
        (["--budget", "p99"], "a figure and its most"),
        (["--budget", "p99=20"], "a time with its unit"),
        (["--budget", "timed=20ms"], "for one figure"),
        (["another"], "name two traces"),
    ],
)
def test_bad_options(gate, flags, message):
    assert message in gate(timed(), timed(), *flags, status=2)


def test_real_changes_of_a_real_service(whoheld, default_python):
    same, tail, fewer, renamed = (
        whoheld.run(default_python, "report/paced.py", change, flags=["--time=__main__:handle"])
        for change in ("same", "tail", "fewer", "renamed")
    )
    assert only(same.report["processes"])["scatter"]["cpu_ns"] > 0
    handle = only(same.report["timed"])
    least, most = handle["range"]["median_ns"]
    assert handle["min_ns"] <= least <= handle["median_ns"] <= most <= handle["max_ns"]
    for run, reason in ((tail, "p99 grew"), (fewer, "calls fell"), (renamed, "it had 200 calls")):
        result = whoheld("diff", same.trace, run.trace, *THRESHOLD)
        assert result.status == 1
        assert f"__main__:handle: {reason}" in result.stdout
