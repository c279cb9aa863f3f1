"""C frames among the Python ones. The running threads' need perf_event_open, which root has."""

import pstats
import re
import shutil
from pathlib import Path

import pytest

from support.report import notices

PROGRAM = "native/holders.py"


@pytest.fixture(scope="module")
def library(compile_c):
    return compile_c("native/work.c")


@pytest.fixture(scope="module")
def run(module_whoheld, default_python, library, tmp_path_factory):
    """Its library is gone by the time that it is read."""
    copy = shutil.copy(library, tmp_path_factory.mktemp("library"))
    run = module_whoheld.run(
        default_python, PROGRAM, copy, "compress", "match", "table", "callback", "doze"
    )
    shutil.rmtree(copy.rpartition("/")[0])
    return run


def collapsed(whoheld, trace, *flags):
    """Microseconds by stack, which is any process, the thread, and its functions from the root."""
    result = whoheld("export", trace, "--format", "collapsed", "-o", "-", *flags)
    assert result.status == 0, result.stderr
    rows = (line.rsplit(" ", 1) for line in result.stdout.splitlines())
    return {tuple(stack.split(";")): int(time) for stack, time in rows}


def share(stacks, thread, *names):
    """Of a thread's time, with these functions on its stack in this order."""
    pattern = re.compile(".*".join(rf";[^; ]*\b{name} \(" for name in names))
    own = {";".join(stack): time for stack, time in stacks.items() if thread in stack[:2]}
    return sum(time for stack, time in own.items() if pattern.search(stack)) / sum(own.values())


def finding_against(report, thread):
    return next(row for row in report["findings"] if row["culprits"][0]["thread"] == thread)


def functions_of(party):
    return [frame["function"] for frame in party["native_stack"]]


@pytest.mark.parametrize(
    ("thread", "place"),
    [
        ("compress", r"deflate \(libz\.so"),
        ("match", r"\w*(search|match)\w* \(python3"),
        ("table", r"mix_rounds \(work\.so\)"),
    ],
)
def test_a_finding_names_the_function_that_computed(run, thread, place):
    summary = finding_against(run.report, thread)["summary"]
    assert re.search(f"{thread} was mostly in {place}", summary)


def test_holder_and_waiter_have_their_c_frames(run):
    finding = finding_against(run.report, "table")
    assert {"rebuild_table", "grind", "holder"} <= set(functions_of(finding["culprits"][0]))
    assert {"read_table", "contend"} <= set(functions_of(finding["victims"][0]))
    assert "in C: ffi_call (libffi.so.8) > rebuild_table (work.so) > mix_rounds" in run.stderr


def test_native_only_divides_the_time_of_python_stacks(module_whoheld, run):
    plain, native = (collapsed(module_whoheld, run.trace, *flags) for flags in ([], ["--native"]))
    assert not any(re.search(r"\.so|\(python3", frame) for stack in plain for frame in stack)
    assert not any(re.match("_?Py|0x.*python3", frame) for stack in native for frame in stack)
    assert any(re.match(r"0x\w+ \(libz\.so", frame) for stack in native for frame in stack)
    assert sum(native.values()) == pytest.approx(sum(plain.values()), abs=len(native))
    assert share(native, "callback", "holder", "visit", "called_back", "grind") > 0.5
    caused = collapsed(module_whoheld, run.trace, "--native", "--caused")
    assert share(caused, "compress", "hold", "deflate") > 0.5


def test_a_moved_trace_keeps_its_names(module_whoheld, run, tmp_path):
    moved = shutil.copytree(run.trace, tmp_path / "moved")
    listing = module_whoheld("functions", moved, "--native", "--thread", "table")
    assert "mix_rounds (work.so)" in listing.stdout
    (moved / "ctf/symbols.json").write_text("{")
    listing = module_whoheld("functions", moved, "--native", "--thread", "table")
    assert "mix_rounds" not in listing.stdout
    assert re.search(r"0x\w+ \(work\.so\)", listing.stdout)


@pytest.mark.parametrize("name", ["speedscope", "perfetto", "html"])
def test_each_export_has_them_only_if_asked(module_whoheld, run, name):
    def export(*flags):
        return module_whoheld("export", run.trace, "--format", name, "-o", "-", *flags).stdout

    assert export("--native").count("mix_rounds") > export().count("mix_rounds")


def test_pstats_has_them_as_functions(module_whoheld, run, tmp_path):
    module_whoheld("export", run.trace, "--format", "pstats", "--native", "-o", tmp_path)
    assert "mix_rounds" in {name for _, _, name in pstats.Stats(str(tmp_path / "all.pstats")).stats}


@pytest.mark.slow
def test_a_plain_user_has_them_where_the_kernel_allows(plain_user, default_python):
    program = (
        "import hashlib, threading\n"
        "threading.Thread(target=hashlib.pbkdf2_hmac, args=('sha256', b'', b'', 2_000_000)).start()"
    )
    run = plain_user.run_command(default_python, "-c", program)
    is_allowed = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2
    assert ("libcrypto" in plain_user("functions", run.trace, "--native").stdout) == is_allowed
    assert ("no_native" in notices(run.report)) != is_allowed


def test_calls_that_take_turns_are_never_mixed_up(whoheld, default_python, library):
    stacks = collapsed(
        whoheld, whoheld.run(default_python, PROGRAM, library, "brief").trace, "--native"
    )
    assert share(stacks, "MainThread", "left", "brief_right") == 0
    assert share(stacks, "MainThread", "right", "brief_left") == 0


@pytest.mark.slow
def test_every_python_has_them_in_their_places(whoheld, python, library):
    run = whoheld.run(python, PROGRAM, library, "callback", "table", "match", "fork")
    stacks = collapsed(whoheld, run.trace, "--native", "--pid", run.report["processes"][0]["pid"])
    assert share(stacks, "callback", "holder", "visit", "called_back", "grind") > 0.5
    assert share(stacks, "MainThread", "contend", "read_table") > 0
    assert share(stacks, "match", "holder", "search", r"\w*(search|match)\w*") > 0.5
    child = collapsed(whoheld, run.trace, "--native", "--pid", run.report["processes"][1]["pid"])
    assert share(child, "MainThread", "fork", "rebuild_table") > 0.5


def test_without_glimpses_the_report_says_so_once(whoheld, default_python, library):
    command = [default_python, whoheld.programs / PROGRAM, library, "table", "fork"]
    report = whoheld.run_command("prlimit", "--nofile=100", *command).report
    assert [notice["kind"] for notice in report["notices"]] == ["no_native"]
    finding = finding_against(report, "table")
    assert "mostly in" not in finding["summary"]
    assert "native_stack" not in finding["culprits"][0]
    assert "read_table" in functions_of(finding["victims"][0])
