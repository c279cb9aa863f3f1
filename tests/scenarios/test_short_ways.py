"""The short ways and the general ones both record what a plain model says."""

import pytest

from support.report import matching

COUNTS = ("acquisitions", "reentries", "failed_tries", "foreign_releases")


def made_in(report, file):
    (lock,) = (
        lock
        for lock in report["locks"]
        if any(frame["file"] == file for frame in lock["site_stack"])
    )
    return lock


@pytest.mark.pythons("3.9", "system", "3.13", "3.14t")
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("way", ["short", "general"])
def test_counts_and_owners_of_a_random_program(whoheld, python, seed, way):
    run = whoheld.run(python, "edges/two_ways.py", seed, way)
    owners = set()
    for file, model in run.truth["locks"].items():
        lock = made_in(run.report, file)
        for thread, counts in model["counts"].items():
            rows = matching(lock["threads"], thread=thread)
            recorded = {key: sum(row[key] for row in rows) for key in COUNTS}
            assert recorded == {key: counts.get(key, 0) for key in COUNTS}, (file, thread)
        if model["owner"]:
            owners.add((lock["kind"], model["owner"]))
    # Without a GIL, starting the threads can contend for threading's own locks too.
    names = {made_in(run.report, file)["name"] for file in run.truth["locks"]}
    blocks = [
        row
        for row in run.report["blocked_by"]
        if row["kind"] in ("Lock", "RLock", "mutex") and row["name"] in names
    ]
    assert {(row["kind"], row["holder"]) for row in blocks} == owners
    jobs = run.report.queue(name="jobs")
    assert {key: jobs[key] for key in ("puts", "gets")} == run.truth["items"]
