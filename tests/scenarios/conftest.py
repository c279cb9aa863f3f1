"""Fixtures of the scenarios. docs/contributing/development.md says how to use them."""

import contextlib
import importlib.util
import shutil
import subprocess
from pathlib import Path

import pytest

from support import interpreters
from support.daemon import own_daemon
from support.needs import need, need_python
from support.processes import Processes
from support.users import as_plain_user
from support.whoheld import PROGRAMS, Whoheld


@pytest.fixture(scope="session", autouse=True)
def daemon_of_this_worker():
    with own_daemon():
        yield


@pytest.fixture(scope="module")
def python(request):
    """Each supported interpreter in turn."""
    return need_python(request.param)


@pytest.fixture(scope="session")
def default_python():
    """The distribution's interpreter, which every user can run and apt's modules are for."""
    return need_python(interpreters.SYSTEM)


@pytest.fixture(scope="session")
def build(pytestconfig):
    folder = Path(pytestconfig.getoption("build")).resolve()
    if not (folder / "bin" / "whoheld").exists():
        pytest.fail(f"{folder} has no bin/whoheld: run ./dev test, or pass --build", pytrace=False)
    return folder


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    """Builds a C or C++ file of the programs folder, as a shared library unless told otherwise."""
    folder = tmp_path_factory.mktemp("native")

    def compile_c(source, flags=("-shared", "-fPIC")):
        output = folder / Path(source).with_suffix(".so" if "-shared" in flags else "")
        if not output.exists():
            output.parent.mkdir(parents=True, exist_ok=True)
            common = ["-g", "-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-pthread"]
            compiler = "c++" if source.endswith(".cpp") else "cc"
            command = [compiler, *common, PROGRAMS / source, *flags, "-o", output]
            subprocess.run(command, check=True, timeout=60)
        return output

    return compile_c


@contextlib.contextmanager
def driver(build, directory):
    # The LTTng daemon is shared with other tests, and perhaps other work.
    processes = Processes(directory, {})
    try:
        yield Whoheld(build, PROGRAMS, processes)
    finally:
        processes.close(keep_lttng=True)


@pytest.fixture
def whoheld(build, tmp_path):
    with driver(build, tmp_path) as whoheld:
        yield whoheld


@pytest.fixture(scope="module")
def module_whoheld(build, tmp_path_factory):
    """For a fixture that traces once on behalf of several tests."""
    with driver(build, tmp_path_factory.mktemp("module")) as whoheld:
        yield whoheld


@pytest.fixture
def plain_user(build):
    """`whoheld` for a user who is not root, with a home and an LTTng daemon of their own.

    It works on copies, since the checkout may be in root's home. Use it with `default_python`.
    """
    with as_plain_user(build) as whoheld:
        yield whoheld


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium."""
    installed = importlib.util.find_spec("selenium") and shutil.which("chromedriver")
    need(installed, "Chromium", "install chromium, chromium-driver and python3-selenium")
    from support.browser import chromium

    with chromium() as browser:
        yield browser
