"""What `whoheld dump` reads of each Python, wherever it runs, and what it says when it cannot."""

import json
import os
import shutil
import sysconfig
from pathlib import Path

import pytest

from support import interpreters
from support.capture import state_of
from support.findings import names, tags
from support.needs import need, need_python
from support.processes import wait_until
from support.report import Report, notices, only

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")

# Of each waiter in outside/stuck.py: the kind and name of what it waits for, and who has that.
LOCKS = {
    "with-1": ("Lock", "second", "with-2", "inferred"),
    "with-2": ("Lock", "first", "with-1", "inferred"),
    "call-1": ("Lock", "right", "call-2", "inferred"),
    "call-2": ("Lock", "left", "call-1", "inferred"),
    "rlock-waiter": ("RLock", "Account.guard", "rlock-holder", "read"),
    "tried-waiter": ("Lock", "tried", "tried-holder", "inferred"),
    "managed-waiter": ("Lock", "managed", "managed-holder", "inferred"),
    "stacked-waiter": ("Lock", "stacked", "stacked-holder", "inferred"),
    "wrapped-waiter": ("Lock", "Wrapper.inner", "wrapped-holder", "inferred"),
    "condition-waiter": ("Lock", "condition", "condition-holder", "inferred"),
    "semaphore-waiter": ("Semaphore", "permits", "semaphore-holder", "inferred"),
    "shared-waiter": ("process_lock", "shared", "shared-holder", "read"),
    "handler-waiter": ("RLock", "Handler.lock", "handler-holder", "read"),
    "warm-waiter": ("Lock", "Wrapper.inner", "warm-holder", "inferred"),
    "across-waiter": ("Lock", "across_await", "task-across", "inferred"),
    "task-1": ("task_lock", "other", "task-2", "inferred"),
    "task-2": ("task_lock", "one", "task-1", "inferred"),
    "task-waiter": ("task_lock", "plain", "task-holder", "inferred"),
}
# These tell no line at which they were taken.
OTHERS = {
    "leaving-waiter": ("Lock", "leaving-holder", "inferred"),
    "mutex-waiter": ("mutex", "mutex-holder", "read"),
    "rwlock-waiter": ("rwlock", "rwlock-holder", "read"),
    "flock-waiter": ("flock", "flock-holder", "inferred"),
    "import-waiter": ("import_lock", "import-holder", "read"),
    "buffered-waiter": ("file_lock", "buffered-holder", "read"),
    "joiner": ("Thread", "joined", "read"),
    "running-result": ("Future", "pool_0", "inferred"),
    "all-results": ("Future", "pool_0", "inferred"),
    "task-result": ("Future", "pool_0", "inferred"),
    "task-joiner": ("Task", "task-1", "read"),
    "task-gatherer": ("Task", "task-2", "read"),
}
WITHOUT_HOLDERS = {
    "orphan-waiter": "waits for orphan",
    "lent-waiter": "waits for lent",
    "maybe-waiter": "waits for maybe",
    "condition-sleeper": "waits to be notified on condition",
    "getter": "waits for an item of empty",
    "putter": "waits for room in full",
    "queue-joiner": "waits for full to be worked off",
    "simple-getter": "waits for an item of simple",
    "queued-result": "waits for the result of queued",
    "pipe-reader": "reading from a pipe",
    "task-getter": "waits for an item of jobs",
    "task-event": "waits for signal",
    "task-holder": "sleeping",
}


def dump(whoheld, pid):
    result = whoheld("dump", "--pid", pid, "--json")
    assert result.status == 0, result.stderr
    assert "hunter2" not in result.stdout
    report = Report(json.loads(result.stdout))
    report.check()
    return report


def name_of(actor):
    return actor["task"] or actor["thread"]


def by_name(report):
    return {name_of(actor): actor for actor in report["actors"]}


def check_all_situations(whoheld, python, **options):
    program = whoheld.programs / "outside/stuck.py"
    process = whoheld.processes.start(python, program, whoheld.directory, **options)
    process.wait_for_line("stuck")
    report = dump(whoheld, process.pid)
    actors = by_name(report)

    for waiter, expected in LOCKS.items():
        wanted, (holder,) = actors[waiter]["waits_for"], actors[waiter]["holders"]
        assert (wanted["kind"], wanted["name"], name_of(holder), holder["evidence"]) == expected
        assert tags(holder["acquired_stack"]) == {"TAKES"}, waiter
    for waiter, expected in OTHERS.items():
        wanted, (holder,) = actors[waiter]["waits_for"], actors[waiter]["holders"]
        assert (wanted["kind"], name_of(holder), holder["evidence"]) == expected
    for waiter, doing in WITHOUT_HOLDERS.items():
        assert (actors[waiter]["doing"], actors[waiter]["holders"]) == (doing, [])
    timed = {name for name, actor in actors.items() if actor["timed"]}
    assert timed - {"call_async"} == {"tried-waiter", "putter", "task-timed"}
    assert "task-finished" not in actors
    assert actors["task-1"]["thread"] == "loop"

    deadlocks = report.findings("deadlock")
    deadlocks.remove(only([found for found in deadlocks if "left_behind" in found["summary"]]))
    cycles = [sorted(map(name_of, found["culprits"])) for found in deadlocks]
    assert sorted(cycles) == [["call-1", "call-2"], ["task-1", "task-2"], ["with-1", "with-2"]]


def test_every_wait_and_holder(whoheld, python):
    check_all_situations(whoheld, python)


@pytest.mark.pythons("3.14")
def test_the_preload_hides_nothing(whoheld, python):
    check_all_situations(whoheld, python, env=whoheld.preload)


def test_a_static_that_is_initialised_with_the_gil(whoheld, default_python, compile_c):
    program, library = whoheld.programs / "native/waits.py", compile_c("native/waits.cpp")
    process = whoheld.processes.start(default_python, program, library, "stuck", "guarded")
    found = wait_until(lambda: dump(whoheld, process.pid).findings("deadlock"), "a deadlock")
    assert names(found[0]["culprits"]) == {"guarded-first", "guarded-second"}


@pytest.mark.pythons("3.14t")
def test_the_locks_of_the_interpreter(whoheld, python):
    process = whoheld.processes.start(python, whoheld.programs / "outside/interpreter_locks.py")
    process.wait_for_line("ready")

    def holders():
        waiters = [actor for actor in dump(whoheld, process.pid)["actors"] if actor["holders"]]
        found = {actor["thread"]: name_of(actor["holders"][0]) for actor in waiters}
        return len(found) == 2 and found

    assert wait_until(holders, "both to wait") == {"appender": "sorter", "importer": "MainThread"}


def test_greenlets_are_said_to_be_unseen(whoheld, default_python):
    need(default_python.has_module("gevent"), "gevent", "install python3-gevent")
    code = "import gevent; gevent.spawn(print, 'ready', flush=True); gevent.sleep(600)"
    process = whoheld.processes.start(default_python, "-c", code)
    process.wait_for_line("ready")
    assert notices(dump(whoheld, process.pid)) >= {"unseen_greenlets"}


def listen(whoheld, *command, code="", **options):
    process = whoheld.processes.start(
        *command, whoheld.programs / "outside/listen.py", code, **options
    )
    return process, process.wait_for_line("ready")


def check_listener(whoheld, pid, port):
    def settled():
        actors = by_name(dump(whoheld, pid))
        return actors["latecomer"]["holders"] and port in actors["MainThread"]["doing"] and actors

    actors = wait_until(settled, "the server to accept, and its thread to wait")
    assert tags(only(actors["latecomer"]["holders"])["acquired_stack"]) == {"TAKES"}


@as_root
@pytest.mark.pythons("system", "3.9")
def test_a_container_is_read_from_the_host(whoheld, python):
    """It is process 1 of its own network, and its program is a file that the host never had."""
    enter = 'mount -t tmpfs none "$PWD" && cp "$0" "$PWD/py" && exec "$PWD/py" "$@"'
    isolate = ["unshare", "--pid", "--fork", "--mount-proc", "--net", "--kill-child"]
    # SIOCSIFFLAGS brings its loopback up.
    request = b"lo" + bytes(14) + b"\1" + bytes(23)
    code = f"import fcntl; fcntl.ioctl(socket.socket(), 0x8914, {request!r})"
    home = {"PYTHONHOME": python.path.parents[1]}
    process, port = listen(whoheld, *isolate, "sh", "-c", enter, python, code=code, env=home)
    check_listener(whoheld, process.pid, port)
    process.popen.kill()


def test_an_interpreter_that_was_upgraded_under_the_process(whoheld, default_python):
    copy = Path(shutil.copy(default_python, whoheld.directory))
    process, port = listen(whoheld, copy)
    copy.unlink()
    check_listener(whoheld, process.pid, port)


@pytest.mark.slow
@pytest.mark.parametrize("stripping", [[], ["-s"]], ids=["symbols", "stripped"])
def test_a_wholly_static_interpreter(whoheld, stripping):
    library = Path(sysconfig.get_config_var("LIBPL"), sysconfig.get_config_var("LIBRARY"))
    need(library.exists(), "A static libpython", "install python3-dev")
    source, python = whoheld.programs / "outside/embed.c", whoheld.directory / "static"
    command = ["cc", "-static", *stripping, source, library, "-lexpat", "-lz", "-lm", "-o", python]
    linked = whoheld.processes.run(*command)
    assert linked.status == 0, linked.stderr
    process, port = listen(whoheld, python, env={"PYTHONHOME": "/usr"})
    check_listener(whoheld, process.pid, port)


def refusal(whoheld, pid, *prefix):
    result = whoheld.processes.run(*prefix, whoheld.binary, "dump", "--pid", pid)
    assert (result.status, result.stdout) == (1, ""), result.stderr
    return " ".join(result.stderr.split())


def test_what_is_not_python_or_is_over(whoheld):
    process = whoheld.processes.start("sleep", 600)
    assert f"process {process.pid} (sleep) is not CPython" in refusal(whoheld, process.pid)
    process.popen.kill()
    wait_until(lambda: state_of(process.pid) == "Z", "it to be a zombie")
    assert f"Look at the parent, with --pid {os.getpid()}" in refusal(whoheld, process.pid)


def test_an_unknown_version(whoheld):
    process, _ = listen(whoheld, need_python(interpreters.UNSUPPORTED))
    message = refusal(whoheld, process.pid)
    assert "runs Python 3.8, a version that whoheld cannot read" in message
    assert "whoheld run" in message


def test_a_process_that_is_not_dumpable(plain_user, default_python):
    code = "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)"
    process, _ = listen(plain_user, default_python, code=code)
    assert "it is not dumpable" in refusal(plain_user, process.pid)


@as_root
def test_another_user_and_a_missing_capability(whoheld, plain_user, default_python):
    process, _ = listen(whoheld, default_python)
    assert "belongs to another user (uid 0" in refusal(plain_user, process.pid)
    without = ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"]
    assert "lacks CAP_SYS_PTRACE" in refusal(whoheld, process.pid, *without)
