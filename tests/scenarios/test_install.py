"""whoheld works once installed, from a git clone or the .deb, with its source and build gone.

The clone is of HEAD, with any uncommitted changes to the files that git tracks. New files are in
it only after `git add`. It is built once, for all the tests here.
"""

import os
import platform
import re
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import pytest

from support.needs import need
from support.report import assert_within, only
from support.whoheld import ROOT, Whoheld

BUILD_LIMIT = 900
pytestmark = pytest.mark.timeout(BUILD_LIMIT)

ODD_PREFIX = "мои программы/誰 が"
FILES = {
    "bin/whoheld",
    "lib/libwhoheld.so",
    "lib/libwhoheld-probes.so",
    "lib/libwhoheld-consumerd.so",
    "lib/whoheld/python/whoheld/__init__.py",
    "share/bash-completion/completions/whoheld",
    "share/fish/vendor_completions.d/whoheld.fish",
    "share/doc/whoheld/LICENSE",
    "share/doc/whoheld/README.md",
    "share/doc/whoheld/docs/install.md",
}


def call(*command, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "umask": 0o022, **options}
    result = subprocess.run(command, timeout=BUILD_LIMIT, check=False, **options)
    assert result.returncode == 0, os.fsdecode(result.stdout + result.stderr)
    return os.fsdecode(result.stdout)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def clone(target):
    need((ROOT / ".git").exists(), "a git checkout", "run the tests in a clone")
    call("git", "clone", "--quiet", "--depth=1", f"file://{ROOT}", target)
    changes = call("git", "diff-index", "--patch", "--binary", "HEAD", cwd=ROOT)
    if changes:
        warnings.warn("installing HEAD with your uncommitted changes to its files", stacklevel=1)
        call("git", "apply", input=os.fsencode(changes), cwd=target)


def can_package():
    return all(map(shutil.which, ("dpkg-shlibdeps", "file")))


@pytest.fixture(scope="module")
def made():
    """A folder that every user can read, with all that was made from the clone."""
    with tempfile.TemporaryDirectory(prefix="whoheld-install-") as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        source, build = folder / "gone" / "the sourcé", folder / "gone" / "the build"
        clone(source)
        compile_all = ["nice", "cmake", "--build", build, "--parallel", str(os.cpu_count())]
        install = ["cmake", "--install", build, "--prefix"]
        call("cmake", "-S", source, "-B", build)
        call(*compile_all)
        assert "CMOCKA" not in (build / "CMakeCache.txt").read_text()

        call(*install, folder / ODD_PREFIX)
        call(*install, "/opt/whoheld", env={**os.environ, "DESTDIR": str(folder / "staged")})
        if can_package():
            call("cpack", cwd=build, umask=0o077)
            (package,) = build.glob("*.deb")
            package.rename(folder / "whoheld.deb")

        call("cmake", "-DWHOHELD_PORTABLE=ON", build)
        call(*compile_all, "--target", "whoheld-tracer")
        call(*install, folder / "portable")
        shutil.rmtree(folder / "gone")
        yield folder


def do_the_main_job(user, python, prefix, command=None):
    whoheld = Whoheld(prefix, user.programs, user.processes)
    whoheld.binary = command or whoheld.binary
    example = prefix / "share/doc/whoheld/examples/slow_log_handler.py"
    run = whoheld.run(python, example)
    assert "health-check held Handler.lock" in run.stderr
    assert run.report["findings"][0]["culprits"][0]["thread"] == "health-check"

    page = whoheld("export", run.trace, "--format=html", "-o", "-")
    assert page.status == 0, page.stderr
    assert all(part in page.stdout for part in ("<script", "post_alert", "</html>"))

    code = "import whoheld\nwith whoheld.span('mine'): print(whoheld.__file__)"
    run = whoheld.run_command(python, "-Ic", code)
    assert run.stdout.strip() == str(prefix / "lib/whoheld/python/whoheld/__init__.py")
    assert only(run.report["spans"], name="mine")["calls"] == 1


def test_a_prefix_with_spaces_and_other_scripts(made, plain_user, default_python):
    prefix = made / ODD_PREFIX
    assert files_in(prefix) >= FILES | {
        "share/man/man1/whoheld.1",
        "share/zsh/site-functions/_whoheld",
    }
    do_the_main_job(plain_user, default_python, prefix)


def test_a_staged_prefix_moved_and_reached_by_a_link_on_the_path(made, plain_user, default_python):
    assert all(name.startswith("opt/whoheld/") for name in files_in(made / "staged"))
    prefix = (made / "staged/opt/whoheld").rename(made / "moved")
    links = plain_user.directory / "links"
    links.mkdir()
    (links / "wh").symlink_to(prefix / "bin/whoheld")
    plain_user.processes.environment["PATH"] = f"{links}:{os.defpath}"
    do_the_main_job(plain_user, default_python, prefix, "wh")


@pytest.mark.pythons("system", "3.13", "3.14t")
def test_the_portable_path_gives_the_same_figures(made, whoheld, python):
    portable = Whoheld(made / "portable", whoheld.programs, whoheld.processes)
    run = portable.run(python, "figures/locks.py")
    lock = run.report.made_in("lock")
    assert lock["contentions"] == 1
    assert_within(lock["wait_ns"], run.truth["lock-waiter"]["wait"])


def test_only_the_portable_path_does_without_the_cycle_counter(made):
    def reads_it(prefix):
        return "\trdtsc" in call("objdump", "--disassemble", made / prefix / "lib/libwhoheld.so")

    assert not reads_it("portable")
    assert reads_it(ODD_PREFIX) == (platform.machine() == "x86_64")


@pytest.fixture
def package(made):
    need(can_package(), "dpkg-shlibdeps", "install dpkg-dev and file")
    return made / "whoheld.deb"


@pytest.fixture
def root(package):
    """dpkg installs the package in a root of its own, and afterwards must remove all of it."""
    folder = Path(tempfile.mkdtemp(dir=package.parent))
    folder.chmod(0o755)
    (folder / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={folder}", f"--admindir={folder}/var/lib/dpkg", "--log=/dev/null"]
    dpkg += ["--force-depends,not-root,script-chrootless,bad-path", "--path-include=*"]
    call(*dpkg, "--install", package)
    yield folder
    call(*dpkg, "--remove", "whoheld")
    assert not (folder / "usr").exists()


def owners_of(paths):
    """dpkg may know a file of /usr/lib by its name under /lib."""
    names = {os.path.realpath(path).removeprefix("/usr") for path in paths}
    search = ["dpkg-query", "--search", *names, *(f"/usr{name}" for name in names)]
    found = subprocess.run(search, capture_output=True, text=True, check=False).stdout
    rows = re.findall(r"^([^:\s]+)\S*: (?:/usr)?(/.*)", found, re.MULTILINE)
    assert {name for _, name in rows} == names
    return {owner for owner, _ in rows}


def used_by(root, log):
    """The files outside `root` that the loader's log shows whoheld to load or run."""
    loaded = {Path(path).name: path for path in re.findall(r"calling init: (.*)", log)}
    wanted = re.findall(rf"file=(\S+) \[0\]; +(?:needed|dynamically loaded) by {root}/", log)
    used = {loaded[name] for name in wanted if name in loaded}  # It only looks for the others.
    used.add(loaded["babeltrace-plugin-ctf.so"])
    programs = re.findall(r"initialize program: (.*)", log)
    assert "lttng-sessiond" in programs
    # The consumer is the daemon's child, and Python the user's choice.
    used |= {shutil.which(name) for name in programs if not re.search("consumerd|python", name)}
    return {path for path in used if not path.startswith(str(root))}


def loader_log(user, python, prefix):
    log = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": user.directory / "loader"}
    # The tracer loads its provider on a thread that does not have the log's descriptor.
    provider = f"import ctypes; ctypes.CDLL('{prefix}/lib/libwhoheld-probes.so')"
    trace = shutil.copytree(ROOT / "tests/traces/format-1", user.directory / "recorded")
    for command in (
        [prefix / "bin/whoheld", "run", python, "-c", "pass"],
        [prefix / "bin/whoheld", "report", trace],
        [python, "-c", provider],
    ):
        assert user.processes.run(*command, env=log).status == 0
    return "".join(path.read_text() for path in user.directory.glob("loader.*"))


def test_the_package_does_the_main_job(root, plain_user, default_python):
    do_the_main_job(plain_user, default_python, root / "usr")


def test_the_package_depends_on_all_that_it_uses(package, root, plain_user, default_python):
    logs = loader_log(plain_user, default_python, root / "usr")
    depends = call("dpkg-deb", "--field", package, "Depends").strip()
    declared = {entry.split()[0] for entry in depends.split(",")}
    assert owners_of(used_by(root, logs)) <= declared
    call("dpkg-checkbuilddeps", "-I", "-d", depends, os.devnull)


def test_the_package_is_laid_out_as_debian_has_it(made, root):
    assert files_in(root / "usr") >= FILES | {
        "share/man/man1/whoheld.1.gz",
        "share/zsh/vendor-completions/_whoheld",
        "share/doc/whoheld/copyright",
    }
    for path in (root / "usr").rglob("*"):
        assert path.stat().st_mode & 0o026 == 0o004, path
        assert path.is_dir() or bytes(made / "gone") not in path.read_bytes(), path


def test_the_package_goes_whole_after_python_has_cached_its_module(root, default_python):
    call(default_python, "-Ic", "import compileall; compileall.compile_dir('usr/lib')", cwd=root)
    assert list(root.rglob("*.pyc"))
