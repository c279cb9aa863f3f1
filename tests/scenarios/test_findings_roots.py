"""A wait is followed through its wakers to the thread and line that it goes back to."""

import pytest

from support.findings import first_finding, names, tags
from support.report import only

PROGRAM = "findings/slow_feeder.py"


def assert_goes_back_to_the_fetcher(explanation):
    root = explanation["roots"][0]
    assert names(root["threads"]) == {"fetcher"}
    assert root["state"] == "blocked"
    assert tags(root["stack"]) == {"ROOT"}
    assert root["time_ns"] > explanation["time_ns"] / 2
    return [link["thread"] for link in root["chain"]]


@pytest.mark.parametrize("means", ["queue", "event", "future", "relay"])
def test_a_holder_that_waits_is_followed_to_its_feeder(whoheld, default_python, means):
    run = whoheld.run(default_python, PROGRAM, means)
    finding = first_finding(run.report, "lock_contention")
    assert names(finding["culprits"]) == {"keeper"}
    middle = ["relay"] if means == "relay" else []
    chain = assert_goes_back_to_the_fetcher(finding["explanation"])
    assert chain == ["reader", "keeper", *middle, "fetcher"]
    assert "goes back to fetcher, sleeping at slow_feeder.py:" in finding["summary"]
    assert "root     fetcher, sleeping" in run.stderr
    links = run.stderr.partition("   chain")[2].partition("   culprit")[0]
    assert [line.split()[0] for line in links.splitlines()] == chain


def test_an_unjudged_wait_has_its_waker_and_its_root(whoheld, default_python):
    report = whoheld.run(default_python, PROGRAM, "relay", "unlocked").report
    place = only(report["unexplained"]["places"], what="waiting for an item of parsed")
    assert tags(only(place["wakers"], thread="relay")["stack"]) == {"WAKER"}
    assert assert_goes_back_to_the_fetcher(place["explanation"]) == ["keeper", "relay", "fetcher"]
    assert place["why"].startswith("Woken by relay at slow_feeder.py:")

    queue = report.queue(name="parsed")
    hand_off = only(queue["hand_offs"], thread="keeper", waker="relay")
    assert (hand_off["count"], hand_off["wait_ns"]) == (5, queue["get_wait_ns"])
    assert (tags(hand_off["stack"]), tags(hand_off["waker_stack"])) == ({"CULPRIT"}, {"WAKER"})
    assert report["processes"][0]["dropped_waits"] == 0
