"""Capture with LTTng's own command, default buffers and no added context."""

import json
import time

from support.capture import Service, output_of, session_by_hand
from support.report import MS, assert_within, only


def test_lttng_records_and_babeltrace2_prints(plain_user, default_python):
    program = plain_user.programs / "figures/locks.py"
    with session_by_hand(plain_user) as trace:
        output = output_of(plain_user, default_python, program, env=plain_user.preload)

    report, truth = plain_user.report(trace), json.loads(output)
    assert_within(report.made_in("lock")["wait_ns"], truth["lock-waiter"]["wait"])
    assert report.made_in("counted", kind="Lock")["acquisitions"] == 80_000

    events = output_of(plain_user, "babeltrace2", trace)
    assert 'name = "lock-waiter"' in events
    assert '"RLock"' in events


def test_a_pause_is_announced_and_left_out(plain_user, default_python):
    with session_by_hand(plain_user) as trace:
        service = Service(plain_user, default_python, env=plain_user.preload)
        for command in ("stop", "start"):
            output_of(plain_user, "lttng", command)
            time.sleep(1)
        service.finish()

    report = plain_user.report(trace)
    assert only(report["notices"])["kind"] == "paused"
    before, after = report["processes"]
    assert before["pid"] == after["pid"] == service.pid
    assert after["start_ns"] - before["end_ns"] > 750 * MS
    assert report.lock(name="ledger_lock", process=1)["acquisitions"] > 0
