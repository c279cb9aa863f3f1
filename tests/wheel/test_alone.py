"""The wheel in a root of another Debian that has only Python, as a user who is not root."""

import gzip
import json
import signal
import sys
from pathlib import Path

import pytest

from support.capture import Service, output_of
from support.processes import wait_until
from support.users import as_plain_user
from support.wheels import PIP, assert_names_the_culprit, install, installed_in
from support.whoheld import ROOT

ORDERS = """
import threading
first, second = threading.Lock(), threading.Lock()
def test_one_way():
    with first, second: pass
def test_the_other():
    with second, first: pass
"""
CELL = """%%whoheld
import threading, time
lock, is_held = threading.Lock(), threading.Event()
def hold():
    with lock:
        is_held.set()
        time.sleep(1)
threading.Thread(target=hold, name="holder").start()
is_held.wait()
with lock: pass
"""


@pytest.fixture(scope="module")
def user():
    with as_plain_user(None) as user:
        user.processes.environment |= {
            "PIP_NO_INDEX": 1,
            "PIP_FIND_LINKS": "/usr/share/python-wheels",  # pipx installs a pip of its own.
            "PYTHONDONTWRITEBYTECODE": None,
            "PYTHONPYCACHEPREFIX": "/var/cache/python",
        }
        yield user


@pytest.fixture(scope="module")
def prefix(user):
    return user.directory / "мои программы/誰 が"


@pytest.fixture(scope="module")
def whoheld(user, wheel, prefix):
    return install(user, wheel, prefix)


@pytest.fixture(scope="module")
def interpreter(whoheld, prefix):
    return prefix / "bin/python"


def test_the_root_is_bare(wheel):
    names = [
        path.name for folder in ("bin", "lib/*-gnu") for path in Path("/usr").glob(f"{folder}/*")
    ]
    assert "libc.so.6" in names
    unwanted = ("lttng", "liblttng", "liburcu", "libbabeltrace", "libglib", "gcc", "cmake")
    assert not [name for name in names if name.startswith(unwanted)]
    assert list(wheel.parent.iterdir()) == [wheel]


def test_run(whoheld, interpreter):
    assert_names_the_culprit(whoheld, interpreter)
    assert not (whoheld.directory / ".lttng").exists()
    assert not list(Path("/dev/shm").glob("lttng*"))


def test_doctor(whoheld):
    lines = output_of(whoheld, whoheld.binary, "doctor").splitlines()
    assert all(line.startswith("ok") for line in lines), lines
    assert f"the wheel's own lttng-sessiond answers, in {whoheld.directory}/.wh" in "".join(lines)


def test_record_with_the_library_at_the_path_that_it_prints(whoheld, interpreter):
    service = Service(whoheld, interpreter, env=whoheld.preload)
    trace = whoheld.new_trace()
    output_of(whoheld, whoheld.binary, "record", "--pid", service.pid, "--duration=1", "-o", trace)
    assert service.finish().status == 0
    assert service.threads <= {thread["name"] for thread in whoheld.report(trace)["threads"]}

    output_of(whoheld, whoheld.binary, "export", trace, "--format=pprof", "-o", "profile")
    assert b"service.py" in gzip.decompress((whoheld.directory / "profile").read_bytes())


@pytest.fixture(scope="module")
def deadlocked(whoheld, interpreter):
    """The pid of a process that has no preload."""
    process = whoheld.processes.start(interpreter, whoheld.programs / "capture/deadlocked.py")
    return process.wait_for_line("ready")


def test_dump(whoheld, deadlocked):
    report = json.loads(whoheld("dump", "--pid", deadlocked, "--json").stdout)
    assert report["findings"][0]["kind"] == "deadlock"


def test_top_draws_with_the_systems_terminfo(whoheld, deadlocked):
    on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    command = (sys.executable, "-c", on_terminal, whoheld.binary, "top", "--pid", deadlocked)
    top = whoheld.processes.start(*command, env={"TERM": "xterm-256color"})
    wait_until(lambda: "deadlock" in top.stdout, "top to show the deadlock")
    top.stop()
    assert "\x1b[?1049h" in top.stdout  # the alternate screen


def test_pytest_finds_the_plugin(whoheld, interpreter):
    (whoheld.directory / "test_orders.py").write_text(ORDERS)
    options = ("--whoheld", "--whoheld-fail-on=lock_order", "test_orders.py")
    result = whoheld.processes.run(interpreter, "-m", "pytest", *options)
    assert "2 passed" in result.stdout
    assert "lock_order" in result.stdout
    assert result.status == 1


@pytest.mark.parametrize("is_preloaded", [False, True])
def test_the_notebook_extension(whoheld, interpreter, is_preloaded):
    code = f"get_ipython().run_cell({CELL!r})"
    command = (interpreter, "-m", "IPython", "--ext=whoheld", "--colors=nocolor", "-c", code)
    said = output_of(whoheld, *command, env=whoheld.preload if is_preloaded else {})
    assert "holder held" in said
    assert (f"LD_PRELOAD={whoheld.library}" in said) != is_preloaded


def test_a_program_of_another_environment_gets_the_module(whoheld):
    run = whoheld.run_command(sys.executable, "-c", "import whoheld\nwith whoheld.span('mine'): 0")
    assert [span["name"] for span in run.report["spans"]] == ["mine"]


@pytest.fixture(params=["whoheld", "python -m whoheld"])
def run(request, whoheld, interpreter):
    return (
        [whoheld.binary, "run"]
        if request.param == "whoheld"
        else [interpreter, "-m", "whoheld", "run"]
    )


@pytest.mark.parametrize("ending, status", [("exit 7", 7), ("kill -TERM $$", -signal.SIGTERM)])
def test_the_status_passes_through(user, run, ending, status):
    assert user.processes.run(*run, "sh", "-c", ending).status == status


def test_a_signal_passes_through(user, run):
    script = "trap 'exit 9' USR1; echo ready; while :; do sleep 0.05; done"
    process = user.processes.start(*run, "sh", "-c", script)
    process.wait_for_line("ready")
    process.popen.send_signal(signal.SIGUSR1)
    assert process.wait().status == 9


def test_the_program_inherits_nothing_of_the_wheels(user, run):
    def inherited(*prefix):
        script = "env; grep -E '^Sig(Ign|Blk)' /proc/self/status"
        return set(output_of(user, *prefix, "sh", "-c", script, env={"LANG": None}).splitlines())

    changed = {line.split("=")[0] for line in inherited() ^ inherited(*run)}
    assert changed == {"LD_PRELOAD", "WHOHELD_RUN"}


def test_pipx(user, wheel):
    output_of(user, "pipx", "install", wheel, limit=120)
    assert_names_the_culprit(installed_in(user.directory / ".local", user), sys.executable)


def test_pip_with_a_target_folder(user, wheel):
    target = user.directory / "target"
    output_of(user, sys.executable, *PIP, "install", "--target", target, wheel)
    said = output_of(user, sys.executable, "-m", "whoheld", "path", env={"PYTHONPATH": target})
    assert said == f"{target}/libexec/whoheld/libwhoheld.so\n"


def test_a_build_from_source_names_the_packages_that_it_lacks(user, interpreter):
    result = user.processes.run(interpreter, *PIP, "wheel", ROOT)
    assert result.status != 0
    assert "Traceback" not in result.stderr
    assert {"cmake", "lttng-tools", "liburcu-dev", "patchelf"} <= set(result.stderr.split())
