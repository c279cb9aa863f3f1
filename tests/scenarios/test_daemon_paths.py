"""The variables that move LTTng's sockets: honoured from 2.14, and harmless before."""

import re

import pytest

from support.capture import Service, output_of, wait_until_recorded
from support.processes import wait_until

RUNDIR, CTL_PATH, APP_PATH = "LTTNG_RUNDIR", "LTTNG_UST_CTL_PATH", "LTTNG_UST_APP_PATH"


@pytest.fixture
def honoured(whoheld):
    version = output_of(whoheld, "lttng-sessiond", "--version")
    return [int(part) for part in re.findall(r"\d+", version)[:2]] >= [2, 14]


def daemons(user):
    return [path.parent.name for path in user.directory.glob("*/lttng-sessiond.pid")]


@pytest.mark.parametrize(
    ("variables", "rundir"),
    [
        ({RUNDIR: "a"}, "a"),
        ({APP_PATH: "b:unused"}, "b"),
        ({RUNDIR: "a", CTL_PATH: "b"}, "a"),
        ({RUNDIR: "a", APP_PATH: "b"}, "a"),
    ],
)
def test_run_starts_its_daemon_there(plain_user, default_python, honoured, variables, rundir):
    env = {name: plain_user.directory / folder for name, folder in variables.items()}
    run = plain_user.run_command(default_python, "-c", "pass", env=env)
    assert run.report.thread_names() == {"MainThread"}
    assert daemons(plain_user) == [rundir if honoured else ".lttng"]
    assert (
        "LTTng ignores it" in output_of(plain_user, plain_user.binary, "doctor", env=env)
    ) != honoured


def test_record_finds_the_daemon_that_the_process_talks_to(plain_user, default_python, honoured):
    commands, apps = plain_user.directory / "commands", plain_user.directory / "apps"
    output_of(plain_user, "mkdir", commands, apps)
    output_of(plain_user, "lttng-sessiond", "--daemonize", env={RUNDIR: commands, CTL_PATH: apps})
    service = Service(plain_user, default_python, env={**plain_user.preload, APP_PATH: apps})
    trace = plain_user.new_trace()
    recorder = plain_user.start("record", "-o", trace, "--pid", service.pid)
    wait_until_recorded(trace, "ledger_lock")
    service.finish()
    assert recorder.wait().status == 0
    assert service.threads <= plain_user.report(trace).thread_names()
    assert daemons(plain_user) == ["commands" if honoured else ".lttng"]


def test_record_starts_a_daemon_where_the_process_looks(plain_user, default_python, honoured):
    apps = plain_user.directory / "apps"
    output_of(plain_user, "mkdir", apps)
    service = Service(plain_user, default_python, env={**plain_user.preload, APP_PATH: apps})
    trace = plain_user.new_trace()
    plain_user.start("record", "-o", trace, "--pid", service.pid)
    wait_until_recorded(trace, "ledger_lock")
    assert daemons(plain_user) == ["apps" if honoured else ".lttng"]


def test_snapshot_finds_a_flight_recorder_there(plain_user, default_python):
    env = {RUNDIR: plain_user.directory / "a"}
    command = [plain_user.binary, "run", "--flight-recorder", default_python]
    service = Service(plain_user, *command, env=env)
    for pid in (service.pid, service.process.pid):
        wait_until(lambda pid=pid: "worker-a" in plain_user("snapshot", "--pid", pid).stdout, "it")
