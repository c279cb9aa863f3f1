"""Other tools that stand between a program and libc work as they do alone."""

import shutil

import pytest

from support.alone import run_alone
from support.interpreters import CACHE
from support.needs import need
from support.report import matching

RESIDENT_KIB = "print(open('/proc/self/status').read().split('VmRSS:')[1].split()[0])"


def test_memray(whoheld):
    python = CACHE / "memray/bin/python"
    need(python.exists(), "memray", "./dev test installs it")
    capture = whoheld.directory / "capture"
    memray = [python, "-m", "memray"]
    program = whoheld.programs / "harm/allocates.py"
    run = run_alone(whoheld, *memray, "run", "-q", "--native", "-o", capture, program)
    assert run.stdout == "child 0 stalled False\n"
    assert max(lock["acquisitions"] for lock in run.report["locks"]) == 30_000
    assert [notice["count"] for notice in run.report["notices"]] == [1], "the child"
    summary = whoheld.processes.run(*memray, "stats", capture)
    assert summary.status == 0 and "allocates.py" in summary.stdout


def test_heaptrack(whoheld, default_python):
    need(shutil.which("heaptrack"), "heaptrack", "./dev test installs it")
    script = '"$0" -c pass; heaptrack -o capture "$0" "$1"'
    program = whoheld.programs / "harm/allocates.py"
    run = whoheld.run_command("/bin/sh", "-c", script, default_python, program, lossless=False)
    assert "child 0 stalled False\n" in run.stdout
    assert any("memory profiler" in notice["message"] for notice in run.report["notices"])
    (capture,) = whoheld.directory.glob("capture.*")
    assert "PyThread_allocate_lock" in whoheld.processes.run("heaptrack_print", capture).stdout


@pytest.mark.parametrize("shift", ["+400d", "-400d"])
def test_faketime(whoheld, default_python, shift):
    need(shutil.which("faketime"), "faketime", "./dev test installs it")
    program = whoheld.programs / "harm/confined.py"
    run = whoheld.run_command("faketime", "-f", shift, default_python, program, "does_nothing")
    assert run.stdout == "done\n"
    assert not run.report["notices"]
    assert matching(run.report["locks"], name="late_lock", acquisitions=5)


def test_address_sanitizer(whoheld, default_python):
    """It wraps each thread's function, and finds libc's through dlsym."""
    runtime = whoheld.processes.run("cc", "-print-file-name=libasan.so").stdout.strip()
    script = 'ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$0:$LD_PRELOAD exec "$@"'
    command = [default_python, whoheld.programs / "harm/confined.py", "enters_user_namespace"]
    run = whoheld.run_command("/bin/sh", "-c", script, runtime, *command)
    assert run.stdout.startswith("unshare 0 0\n")
    assert matching(run.report["locks"], name="late_lock", acquisitions=5)


def test_a_child_that_was_built_with_address_sanitizer(whoheld, default_python):
    source = whoheld.directory / "sanitized.c"
    source.write_text("int main(void) { return 7; }")
    assert whoheld.processes.run("cc", "-fsanitize=address", source, "-o", "sanitized").status == 0
    code = "import subprocess; print(subprocess.call('./sanitized'))"
    assert whoheld.run_command(default_python, "-c", code).stdout == "7\n"


def test_a_later_library_that_wraps_dlsym(whoheld, default_python, compile_c):
    script = 'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"'
    code = "import ctypes; print(ctypes.CDLL('libc.so.6').shared_out())"
    wrapper = compile_c("harm/wraps_dlsym.c")
    run = whoheld.run_command("/bin/sh", "-c", script, wrapper, default_python, "-c", code)
    assert run.stdout == "42\n"
    assert "asked for" not in run.stderr


def test_a_huge_limit_on_descriptors_costs_no_memory(whoheld, default_python, compile_c):
    def resident_kib(*libraries):
        preload = {"LD_PRELOAD": ":".join(map(str, libraries))}
        result = whoheld.processes.run(default_python, "-c", RESIDENT_KIB, env=preload)
        assert result.status == 0, result.stderr
        return int(result.stdout)

    bitmap_kib = (1 << 30) // 8 // 1024
    huge = resident_kib(whoheld.library, compile_c("harm/huge_limit.c"))
    assert huge - resident_kib(whoheld.library) < bitmap_kib / 4
