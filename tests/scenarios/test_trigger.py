"""The flight recorder's trigger."""

import re

import pytest

from support.live import Shop, line_of
from support.processes import wait_until
from support.report import notices, only


def snapshots_of(process):
    return re.findall(r"Snapshot \d+ of at most \d+ is in (.*)\n", process.stderr)


def reason_in(whoheld, snapshot):
    report = whoheld.report(snapshot)
    return only(report["notices"], kind="trigger")["message"].split("for the trigger ")[1], report


def test_each_condition_takes_one_snapshot_that_says_why(whoheld, default_python):
    trace = whoheld.new_trace()
    flags = ["--trigger=wait=0.7,lag=0.7", "--trigger=request=0.7,deadlock", "--snapshot-gap=0.1"]
    flags += ["--max-snapshots=4", "-o", trace]
    shop = Shop(whoheld, whoheld.binary, "run", *flags, default_python)
    # Neither this nor the idle worker, which waits all the while, may take one.
    shop.order("brief_wait")
    expected = {
        "endless_wait": rf"wait=0.7: payer had been waiting .* at {line_of('wants the till')} for "
        "till_lock, which cashier had.",
        "lag": rf"lag=0.7: the event loop of .* at {line_of('blocks the loop')}.",
        "request": "request=0.7: checkout ",
        "deadlock": "deadlock: .*left_lock",
    }
    for number, (order, pattern) in enumerate(expected.items(), 1):
        shop.order(order)
        wait_until(lambda n=number: len(snapshots_of(shop.process)) >= n, f"a snapshot of {order}")
        reason, report = reason_in(whoheld, f"{trace}-{number}")
        assert re.match(pattern, reason, re.DOTALL)
    assert report["findings"][0]["kind"] == "deadlock"

    wait_until(lambda: "reached --max-snapshots" in shop.process.stderr, "the trigger to go off")
    assert shop.finish().status == 0
    assert len(list(whoheld.directory.glob(f"{trace.name}-*"))) == 4
    assert "trigger" not in notices(whoheld.report(trace))


@pytest.mark.slow
def test_snapshots_keep_their_distance(whoheld, default_python):
    """A second recorder, with no gap to speak of, shows when the first has had its chance."""
    shop = Shop(whoheld, default_python, env=whoheld.preload)
    sparing, eager = (
        whoheld.start("record", "--pid", shop.pid, "--trigger=wait=0.7", "-o", name, *flags)
        for name, flags in [("sparing", []), ("eager", ["--snapshot-gap=0.1"])]
    )
    wait_until(lambda: all("recording process" in p.stderr for p in (sparing, eager)), "both")
    for number in (1, 2):
        shop.order("long_wait")
        wait_until(lambda n=number: len(snapshots_of(eager)) == n, f"snapshot {number}")
    shop.finish()
    assert sparing.wait().status == 0
    (snapshot,) = snapshots_of(sparing)
    reason, _ = reason_in(whoheld, whoheld.directory / snapshot)
    assert re.match("wait=0.7: payer .* for till_lock", reason)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--trigger=wait"], "wait=SECONDS"),
        (["--trigger="], "wait=SECONDS"),
        (["--trigger=lag=-1"], "above 0"),
        (["--max-snapshots=3"], "add one"),
    ],
)
def test_bad_options_are_explained(whoheld, flags, words):
    result = whoheld("run", *flags, "true")
    assert result.status == 2
    assert words in result.stderr
