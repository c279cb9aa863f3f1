"""Capture with LTTng's own command, default buffers and no added context."""

import json

from support.report import assert_within


def test_lttng_records_and_babeltrace2_prints(plain_user, default_python):
    def succeed(*command, **options):
        result = plain_user.processes.run(*command, **options)
        assert result.status == 0, result.stderr
        return result.stdout

    trace = plain_user.new_trace()
    succeed("lttng", "create", "--output", trace)
    succeed("lttng", "enable-event", "-u", "whoheld:*")
    succeed("lttng", "start")
    program = plain_user.programs / "figures/locks.py"
    output = succeed(default_python, program, env={"LD_PRELOAD": plain_user.library})
    succeed("lttng", "destroy")

    report, truth = plain_user.report(trace), json.loads(output)
    assert_within(report.made_in("lock")["wait_ns"], truth["lock-waiter"]["wait"])
    assert report.made_in("counted", kind="Lock")["acquisitions"] == 80_000

    events = succeed("babeltrace2", trace)
    assert 'name = "lock-waiter"' in events
    assert '"RLock"' in events
