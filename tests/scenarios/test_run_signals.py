"""`whoheld run` between a program and those who signal it."""

import fcntl
import os
import signal
import termios

import pytest

from support.capture import Service, state_of
from support.processes import wait_until


@pytest.fixture
def terminal():
    """The keyboard's end, and what makes the other end a new process's own terminal."""
    keyboard, line = os.openpty()
    yield keyboard, {"preexec_fn": lambda: fcntl.ioctl(line, termios.TIOCSCTTY, 0)}
    os.close(line)
    os.close(keyboard)


@pytest.mark.parametrize("sender", ["terminal", "group", "alone"])
def test_an_interrupt_arrives_once(whoheld, default_python, terminal, sender):
    keyboard, options = terminal
    program = whoheld.programs / "capture" / "counts_signals.py"
    process = whoheld.start("run", "-o", whoheld.new_trace(), default_python, program, **options)
    process.wait_for_line("ready")
    if sender == "terminal":
        os.write(keyboard, b"\x03")
    else:
        (os.killpg if sender == "group" else os.kill)(process.pid, signal.SIGINT)
    process.wait_for_line("interrupted")
    # whoheld passes signals on in order, so a second SIGINT would come before this.
    os.kill(process.pid, signal.SIGUSR2)
    result = process.wait()
    assert (result.status, result.stdout.splitlines()[-1]) == (0, "count 1")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_fatal_signal_gives_a_report_and_the_same_death(whoheld, default_python, number):
    code = "import time; time.sleep(1.5); print('ready', flush=True); time.sleep(600)"
    process = whoheld.start(
        "run",
        "-o",
        whoheld.new_trace(),
        default_python,
        "-c",
        code,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    process.wait_for_line("ready")
    os.kill(process.pid, number)
    result = process.wait()
    assert result.status == -number
    assert "MainThread" in result.stderr


@pytest.mark.parametrize("name", ["KILL", "SEGV", "PIPE"])
def test_a_program_that_dies_by_itself(whoheld, name):
    result = whoheld("run", "sh", "-c", f"ulimit -c 0; kill -{name} $$")
    assert result.status == -signal.Signals[f"SIG{name}"]


def test_a_closed_stderr_does_not_cost_the_status(whoheld, default_python):
    def break_stderr():
        reader, writer = os.pipe()
        os.dup2(writer, 2)
        os.close(reader)

    arguments = ["-o", whoheld.new_trace(), default_python, "-c", "exit(9)"]
    assert whoheld("run", *arguments, preexec_fn=break_stderr).status == 9


def test_the_job_stops_and_continues_as_one(plain_user, default_python):
    # The kernel ignores Ctrl-Z for a group with no parent in its session, so it needs a shell.
    shell = """if True:
        import os, subprocess, sys
        job = subprocess.Popen(sys.argv[1:], preexec_fn=os.setpgrp)
        print("job", job.pid, flush=True)
        sys.exit(job.wait())
    """
    run = [plain_user.binary, "run", default_python]
    service = Service(plain_user, default_python, "-c", shell, *run)
    job = int(service.process.wait_for_line("job"))
    for send in (os.killpg, os.kill):
        send(job, signal.SIGTSTP)
        wait_until(lambda: state_of(job) == state_of(service.pid) == "T", "both to stop")
        send(job, signal.SIGCONT)
        wait_until(lambda: "T" not in (state_of(job), state_of(service.pid)), "both to continue")
    assert service.finish().status == 0
