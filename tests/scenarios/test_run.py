"""`whoheld run`: what the command gets, what comes back, and where the trace goes."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.capture import Service, sessions, state_of
from support.processes import wait_until


def test_streams_arguments_and_status_are_the_programs(whoheld, default_python):
    code = "import sys; print(input(), sys.argv[1:]); print('own', file=sys.stderr); sys.exit(7)"
    arguments = ["--timeout", "--", "-o", "", "é \udcff"]
    trace = whoheld.new_trace()
    result = whoheld("run", "-o", trace, default_python, "-c", code, *arguments, stdin="hello\n")
    assert (result.status, result.stdout) == (7, f"hello {arguments}\n")
    assert result.stderr.startswith("own\n")
    assert "MainThread" in result.stderr


def test_the_program_inherits_what_it_would_without_whoheld(whoheld):
    def unusual_start():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        os.dup2(1, 9)
        os.close(0)

    options = {"preexec_fn": unusual_start, "close_fds": False}
    for probe in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        plain = whoheld.processes.run(*probe, **options)
        traced = whoheld("run", "-o", whoheld.new_trace(), *probe, **options)
        assert (traced.status, traced.stdout) == (0, plain.stdout)


def test_the_users_preload_stays_and_another_whoheld_goes(whoheld):
    result = whoheld(
        "run", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": f"{whoheld.library} libm.so.6"}
    )
    assert result.stdout == f"libm.so.6:{whoheld.library}\n"


def test_a_pipe_closes_when_the_program_closes_it(whoheld):
    command = [whoheld.binary, "run", "sh", "-c", "echo last; exec >&-; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.read() == b"last\n"
        assert process.poll() is None


@pytest.mark.parametrize(("command", "status"), [("no-such-command", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_run(whoheld, command, status):
    result = whoheld("run", command, env={"TMPDIR": whoheld.directory})
    assert result.status == status
    assert f"cannot run {command}" in result.stderr
    assert not list(whoheld.directory.iterdir())


@pytest.mark.parametrize("command", [["python app.py hunter2"], ["PASSWORD=hunter2", "python"]])
def test_a_command_that_cannot_run_keeps_its_arguments_to_itself(whoheld, command):
    result = whoheld("run", *command)
    assert result.status == 127
    assert "hunter2" not in result.stderr


def test_verbatim_is_for_the_flag_alone_to_ask(whoheld, default_python):
    command = [default_python, "-c", "import time; time.sleep(0.2)", "hunter2"]
    for flags in ([], ["--verbatim"]):
        trace = whoheld.new_trace()
        result = whoheld("run", "-o", trace, *flags, *command, env={"WHOHELD_VERBATIM": 1})
        recorded = whoheld("report", trace, "--verbatim", "--json").stdout
        assert ("hunter2" in result.stderr, "hunter2" in recorded) == (bool(flags), bool(flags))


def test_a_script_without_its_interpreter_gets_the_right_command(whoheld):
    assert "whoheld run python app.py" in whoheld("run", "app.py").stderr


@pytest.mark.parametrize("status", [0, 3])
def test_a_command_that_never_ran_python(whoheld, status):
    result = whoheld("run", "sh", "-c", f"exit {status}", env={"TMPDIR": whoheld.directory})
    assert result.status == status
    assert "no Python was recorded" in result.stderr
    assert "LD_PRELOAD" in result.stderr
    assert not list(whoheld.directory.iterdir())


@pytest.mark.parametrize(
    "flags",
    [
        ["--timeout", "0"],
        ["--timeout", "nan"],
        ["--timeout", "5m"],
        ["--max-size", "10"],
        ["--max-size", "5 parsecs"],
        ["--relay", "127.0.0.1:1"],
        ["--relay", "127.0.0.1:1:99999"],
        ["--relay", "127.0.0.1:1:2", "-o", "trace"],
        ["--relay", "127.0.0.1:1:2", "--flight-recorder"],
        ["--no-such-flag"],
    ],
    ids=" ".join,
)
def test_bad_options_are_refused_before_the_command_starts(whoheld, flags):
    result = whoheld("run", *flags, "echo", "started")
    assert (result.status, result.stdout) == (2, "")
    assert flags[0] in result.stderr


def test_without_a_folder_it_says_where_the_trace_is(whoheld, default_python):
    result = whoheld("run", default_python, "-c", "pass", env={"TMPDIR": whoheld.directory})
    trace = Path(re.search("the trace is in (.*)", result.stderr)[1])
    assert trace.parent == whoheld.directory
    assert whoheld.report(trace).thread("MainThread")


def test_an_earlier_trace_is_neither_overwritten_nor_mixed_in(whoheld, default_python):
    earlier = whoheld.run_command(default_python, "-c", "pass")
    for folder in (earlier.trace, earlier.trace.parent):
        result = whoheld("run", "-o", folder, "echo", "started")
        assert (result.status, result.stdout) == (125, "")
        assert "already holds a trace" in result.stderr
    assert whoheld.report(earlier.trace) == earlier.report


def test_awkward_paths(whoheld, default_python):
    prefix = whoheld.directory / "my tools: ünï"
    for folder in (whoheld.binary.parent, whoheld.library.parent):
        shutil.copytree(folder, prefix / folder.name)
    link = whoheld.directory / "link"
    link.symlink_to(prefix / "bin" / "whoheld")
    trace = "новый след/50% a:b"
    result = whoheld.processes.run(link, "run", "-o", trace, default_python, "-c", "pass")
    assert result.status == 0
    assert "ld.so" not in result.stderr
    assert whoheld.report(whoheld.directory / trace).thread("MainThread")


def test_timeout_reports_and_ends_the_whole_tree(whoheld, default_python):
    script = """
        (setsid sleep 600 & echo $!)
        env -i sleep 600 & echo $!
        "$0" "$1"
    """
    program = whoheld.programs / "capture" / "deadlocked.py"
    run = whoheld.run_command(
        "sh", "-c", script, default_python, program, flags=["--timeout", 3], status=124
    )
    pids = [int(line.split()[-1]) for line in run.stdout.splitlines()]
    assert [state_of(pid) for pid in pids] == ["Z"] * 3
    assert run.report.findings("deadlock")
    assert "deadlock" in run.stderr.lower()


def test_a_program_that_ends_before_the_timeout_keeps_its_status(whoheld, default_python):
    whoheld.run_command(default_python, "-c", "exit(5)", flags=["--timeout", 600], status=5)


def test_descendants_outlive_the_command(whoheld, default_python):
    trace = whoheld.new_trace()
    script = '"$@" & until [ -e leave ]; do sleep 0.01; done'
    service = Service(
        whoheld, whoheld.binary, "run", "-o", trace, "sh", "-c", script, "sh", default_python
    )
    (whoheld.directory / "leave").touch()
    assert service.process.wait().status == 0
    assert state_of(service.pid) != "Z"
    service.finish()
    wait_until(lambda: "finished" in service.process.stdout, "the descendant to finish")


def test_two_runs_at_once_keep_to_their_own(whoheld, default_python):
    traces = [whoheld.new_trace(), whoheld.new_trace()]
    bystander = Service(whoheld, default_python, env=whoheld.preload)
    services = [
        Service(whoheld, whoheld.binary, "run", "-o", trace, default_python, label=trace.name)
        for trace in traces
    ]
    for service, trace in zip(services, traces):
        assert service.finish().status == 0
        report = whoheld.report(trace)
        assert [process["pid"] for process in report["processes"]] == [service.pid]
        assert report.thread_names() == {"MainThread", *service.threads}
        assert not [name for name in sessions(whoheld) if f"-{service.process.pid}-" in name]
    assert bystander.finish().status == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can drop privileges")
def test_dropped_privileges(whoheld, plain_user, default_python):
    code = """if True:
        import os, subprocess, sys
        os.setgid(65534), os.setuid(65534)
        if os.fork() == 0:
            sys.exit()
        os.wait()
        subprocess.run([sys.executable, "-c", "pass"], cwd="/", check=True)
    """
    trace = whoheld.new_trace()
    result = whoheld.processes.run(
        plain_user.binary, "run", "-o", trace, default_python, "-c", code
    )
    assert result.status == 0
    assert len({process["pid"] for process in whoheld.report(trace)["processes"]}) == 3
