"""The wheel on a system that has LTTng, and with other Pythons and installers."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.capture import Service, container, daemon_pid, output_of, session_by_hand, sessions
from support.interpreters import CACHE
from support.needs import need, need_python
from support.processes import Processes
from support.users import as_plain_user
from support.wheels import PIP, assert_names_the_culprit, install, installed_in
from support.whoheld import PROGRAMS, ROOT, Whoheld


@pytest.fixture(scope="module")
def user(wheel):
    """Has the wheel in an environment, and the build in the home."""
    with as_plain_user(wheel.parent) as user:
        shutil.copy(wheel, user.directory)
        yield user


@pytest.fixture(scope="module")
def whoheld(user, wheel):
    return install(user, user.directory / wheel.name, user.directory / "environment")


@pytest.fixture
def developer(tmp_path):
    """Whoever runs the tests, and so can read the checkout and every interpreter."""
    processes = Processes(tmp_path, {"LTTNG_HOME": tmp_path})
    yield Whoheld(tmp_path, PROGRAMS, processes)
    processes.close(keep_lttng=False)


@pytest.mark.parametrize("loaded", ["before", "after"])
def test_a_program_keeps_its_own_lttng(user, whoheld, loaded):
    provider = user.directory / "provider.so"
    source = PROGRAMS / "edges/own_provider.c"
    flags = ("-shared", "-fPIC", f"-I{ROOT}", "-llttng-ust", "-o", provider)
    subprocess.run(["cc", source, *flags], check=True)
    preload = f"liblttng-ust-fork.so.1:{provider}" if loaded == "before" else None
    with session_by_hand(user, "shop:*") as trace:
        program = ("env", f"LD_PRELOAD={whoheld.library}:{preload or ''}", sys.executable)
        run = whoheld.run_command(*program, user.programs / "edges/own_provider.py", provider)
        assert len(sessions(user)) == 1

    assert run.stdout == "0 []\n"
    assert len(run.report["processes"]) == 2
    assert run.report.lock(name="till_lock")["acquisitions"] == 1
    assert re.findall(r"price = (\d)", output_of(user, "babeltrace2", trace)) == ["1", "2"]
    assert os.readlink(f"/proc/{daemon_pid(user)}/exe") == shutil.which("lttng-sessiond")


def test_a_program_finds_none_of_the_carried_libraries_by_name(whoheld):
    code = """if True:
        import ctypes, os, time
        time.sleep(0.1)
        for symbol in "cds_lfht_add", "urcu_bp_read_lock", "lttng_ust_tp_rcu_read_lock":
            assert not hasattr(ctypes.CDLL(None), symbol), symbol
        for name in "liburcu-bp.so.8", "liburcu-cds.so.8", "libnuma.so.1", "liblttng-ust.so.1":
            ctypes.CDLL(name)
            maps = [line for line in open("/proc/self/maps") if "/" + name in line]
            assert maps and not any("whoheld" in line for line in maps), name
    """
    whoheld.run_command(sys.executable, "-c", code)


def test_the_library_path_cannot_replace_a_carried_library(user, whoheld):
    folder = user.directory / "other libraries"
    folder.mkdir()
    for name in ("libglib-2.0.so.0", "libbabeltrace2.so.0", "liblttng-ctl.so.0", "libxml2.so.2"):
        (folder / name).write_text("not a library")
    assert whoheld("doctor", env={"LD_LIBRARY_PATH": folder}).status == 0


def test_record_names_the_command_that_goes_with_the_library(user, whoheld):
    for label, loaded, other in (("a", user, whoheld), ("b", whoheld, user)):
        service = Service(user, sys.executable, label=label, env=loaded.preload)
        result = other("record", "--pid", service.pid, "--duration=0.5")
        service.finish()
        assert result.status == 1
        assert str(loaded.binary) in result.stderr


def test_root_leaves_the_systems_daemon_its_place(whoheld, developer):
    script = '"$0" run "$1" -c pass && ! test -e /run/lttng && lttng create after && "$0" doctor'
    said = output_of(
        developer, *container("64m"), "sh", "-c", script, whoheld.binary, sys.executable
    )
    assert re.search("the wheel's own lttng-sessiond answers, in /var/run/wh", said)


@pytest.mark.parametrize("version", ["3.9", "3.14t", "3.15"])
def test_uv_installs_it_for_any_python(developer, wheel, version):
    uv = CACHE / "uv/bin/uv"
    need(uv.exists(), "uv", "install micromamba and run ./dev test-wheel")
    prefix = developer.directory / "the environment"
    python = prefix / "bin/python"
    offline = (uv, "--offline", "--no-config", "--no-cache")
    output_of(developer, *offline, "venv", "--python", need_python(version), prefix)
    output_of(developer, *offline, "pip", "install", "--python", python, wheel)
    command = (python, "-m", "whoheld", "run", "-o", "trace", python, PROGRAMS / "figures/locks.py")
    output_of(developer, *container("64m"), *command)
    report = installed_in(prefix, developer).report("trace")
    assert report.made_in("lock")["contentions"] == 1


@pytest.mark.parametrize("link_mode", ["copy", "symlink"])
def test_uv_installs_it_as_a_tool(user, wheel, link_mode):
    need((CACHE / "uv/bin/uv").exists(), "uv", "install micromamba and run ./dev test-wheel")
    uv = shutil.copy(CACHE / "uv/bin/uv", user.directory)
    options = ("--offline", "--reinstall", f"--link-mode={link_mode}", "--python", sys.executable)
    output_of(user, uv, "tool", "install", *options, user.directory / wheel.name)
    assert_names_the_culprit(installed_in(user.directory / ".local", user), sys.executable)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_pip_builds_it_from_git_with_no_index(developer):
    prefix = Path(developer.directory, "target")
    options = ("--no-index", "--target", prefix, f"git+file://{ROOT}")
    output_of(developer, sys.executable, *PIP, "install", *options, limit=900)
    command = (*container("64m"), sys.executable, "-m", "whoheld", "doctor")
    assert "the wheel's own" in output_of(developer, *command, env={"PYTHONPATH": prefix})
