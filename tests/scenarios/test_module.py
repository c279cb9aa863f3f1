"""The Python module: span, profile and timed."""

import json
import statistics
import sys

import pytest

from support.calls import assert_adds_up, calls_by_thread, functions
from support.report import MS, assert_close, notices, only
from support.whoheld import ROOT


@pytest.fixture(scope="module")
def run(module_whoheld, python):
    return module_whoheld.run(python, "calls/inside.py")


def test_it_imports_with_no_install_and_leaves_no_sign(run):
    assert (run.truth["early"], run.truth["path_is_same"]) == ([], True)
    assert not notices(run.report)


def test_a_span_is_broken_down_by_state_and_culprit(run):
    request = only(run.report["spans"], name="request")
    times = request["time_ns"]
    inner = only(run.report["spans"], name="caisse \x1b[31mé")
    assert_close(inner["total_ns"], run.truth["request"])
    assert times["lock_wait"] == inner["time_ns"]["lock_wait"] > 0
    assert times["queue_wait"] > 45 * MS
    assert [wait["op"] for wait in request["waits"] if wait["kind"] == "Queue"] == ["get"]
    assert request["culprits"][0]["thread"] == "hoarder"
    assert_close(request["culprits"][0]["time_ns"], run.truth["request"])
    assert "held by hoarder at inside.py" in run.stderr
    assert "\x1b" not in run.stderr


def test_spans_cover_coroutines_generators_and_exceptions(run):
    spans = {span["name"]: span for span in run.report["spans"]}
    for span in spans.values():
        assert_adds_up(span)
    assert spans["task"]["calls"] == 3
    assert spans["task"]["min_ns"] > 45 * MS
    assert spans["stream"]["total_ns"] >= 20 * MS
    assert (spans["fails"]["calls"], run.truth["raised"]) == (1, True)
    assert (spans["never ends"]["calls"], spans["never ends"]["unfinished"]) == (0, 1)


def test_profile_counts_within_its_blocks_only(run, module_whoheld):
    rows = functions(module_whoheld, run.trace)
    assert calls_by_thread(rows, "inside") == {(0, "MainThread"): 3, (0, "worker"): 5}
    assert not calls_by_thread(rows, "outside")
    # The calls that were open when the first block ended do not run on through the sleep.
    assert max(row["self_ns"] - row["self_wait_ns"] for row in rows) < 300 * MS


def test_timed_hands_back_the_blocks_statistics(run):
    timing, naps = run.truth["timing"], run.truth["naps"]
    assert (timing["measured"], timing["calls"], run.truth["calls"]) == (True, 3, [0, 1])
    assert_adds_up(timing)
    assert_close(timing["total_ns"], sum(naps))
    assert_close(timing["median_ns"], statistics.median(naps))
    assert_close(timing["stdev_ns"], statistics.stdev(naps))
    assert only(run.report["timed"], name="__main__:nap")["calls"] == 4


def test_it_works_beside_the_flags(whoheld, python):
    flags = ["--calls", "--time=__main__:nap", "--time=__main__:inside"]
    run = whoheld.run(python, "calls/inside.py", flags=flags)
    assert run.truth["timing"]["calls"] == 3
    assert [row["calls"] for row in run.report["timed"]] == [6, 8, 0]
    assert calls_by_thread(functions(whoheld, run.trace), "outside") == {(0, "MainThread"): 3}


def test_it_does_nothing_when_not_traced(whoheld, python):
    environment = {"PYTHONPATH": ROOT / "python", "PYTHONDONTWRITEBYTECODE": 1}
    result = whoheld.run_plain(python, "calls/inside.py", env=environment)
    assert (result.status, result.stderr) == (0, "")
    timing = json.loads(result.stdout)["timing"]
    assert (timing["measured"], timing["calls"]) == (False, 0)


def test_an_installed_copy_finds_the_tracer(whoheld):
    source, site = whoheld.directory / "source", whoheld.directory / "site"
    whoheld.processes.run("cp", "-r", ROOT / "python", source)
    options = ["--no-index", "--no-build-isolation", "--target", site, source]
    pip = whoheld.processes.run(sys.executable, "-m", "pip", "install", *options)
    assert pip.status == 0, pip.stderr
    assert (site / "whoheld" / "py.typed").exists()
    code = "import whoheld\nwith whoheld.span('s'): print(whoheld.__file__)"
    run = whoheld.run_command(sys.executable, "-c", code, env={"PYTHONPATH": site})
    assert run.stdout.startswith(str(site))
    assert only(run.report["spans"], name="s")["calls"] == 1


def test_too_many_names_are_announced(whoheld, default_python):
    code = "import whoheld\nfor n in range(1100):\n with whoheld.span(str(n)): pass"
    run = whoheld.run_command(default_python, "-Ic", code)
    missed = only(run.report["notices"], kind="timers")["count"]
    assert len(run.report["spans"]) + missed == 1100


def test_many_threads_can_use_it_at_once(whoheld, python):
    run = whoheld.run(python, "calls/churn.py")
    assert not notices(run.report)
    assert len(run.truth) == 360
    assert min(run.truth) >= 1
    assert only(run.report["spans"], name="shared")["calls"] == 360
    assert only(run.report["timed"], name="__main__:step")["calls"] == 360
    assert sum(calls_by_thread(functions(whoheld, run.trace), "step").values()) == 360


@pytest.mark.pythons("3.10", "3.13")
def test_awkward_targets_and_decorations(whoheld, python):
    targets = ["__main__:Late.inherited", "__main__:first.<locals>.inner", "absent:close"]
    run = whoheld.run(python, "calls/awkward.py", flags=[f"--time={each}" for each in targets])
    assert run.truth == 1
    assert [row["calls"] for row in run.report["timed"]] == [1, 1, 0, 1]
    assert only(run.report["spans"], name="shared")["min_ns"] > 95 * MS


@pytest.mark.parametrize("is_installed", [False, True])
def test_looking_for_it_leaves_no_sign(whoheld, python, is_installed):
    code = (
        "import importlib.util, sys; sys.path[:0] = sys.argv[1:]; path = list(sys.path)\n"
        "print(importlib.util.find_spec('whoheld').origin, sys.path == path)"
    )
    (whoheld.directory / "whoheld").mkdir(exist_ok=True)  # a namespace package must not hide it
    folders = [ROOT / "python"] if is_installed else []
    origin, is_same = whoheld.run_command(python, "-c", code, *folders).stdout.rsplit(maxsplit=1)
    assert origin.endswith("whoheld/__init__.py")
    assert (origin.startswith(str(ROOT / "python")), is_same) == (is_installed, "True")


def test_threads_that_look_for_it_at_once_all_find_it(whoheld, python):
    code = """
import importlib.util, sys
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(4) as pool:
    print(all(pool.map(importlib.util.find_spec, ["whoheld"] * 400)))
"""
    assert whoheld.run_command(python, "-c", code).stdout == "True\n"


def test_a_search_for_it_that_goes_no_further_leaves_the_path_alone(whoheld, python):
    code = """
import _imp, importlib.machinery, sys
before = list(sys.path), list(sys.meta_path)
importlib.machinery.BuiltinImporter.find_spec("whoheld")
print(_imp.is_builtin("whoheld"), (sys.path, sys.meta_path) == before)
"""
    assert whoheld.run_command(python, "-c", code).stdout == "0 True\n"


def test_profile_near_the_recursion_limit(whoheld, python):
    assert whoheld.run(python, "calls/near_limit.py").stdout == "2\n"


def test_an_audit_hook_that_forbids_code_makes_it_absent(whoheld, default_python):
    code = """
import importlib.util, sys
def forbid(event, arguments):
    if event in ("compile", "exec"): raise RuntimeError(event)
sys.addaudithook(forbid)
print(importlib.util.find_spec("whoheld"))
"""
    assert whoheld.run_command(default_python, "-c", code).stdout == "None\n"


@pytest.mark.parametrize("rate", ["100", "0"])
def test_the_first_line_of_a_command_can_import_it(whoheld, python, rate):
    code = "import gc, whoheld; print(whoheld.span.__name__, len(gc.callbacks))"
    run = whoheld.run_command(python, "-c", code, env={"WHOHELD_SAMPLE_HZ": rate})
    assert run.stdout == "span 1\n"


def test_an_exception_during_the_search_for_it_is_the_programs(whoheld, default_python):
    code = """
import sys
def leave_once(path):
    sys.path_hooks.remove(leave_once)
    sys.exit(7)
sys.path_hooks.insert(0, leave_once)
sys.path.append("unseen")
try: import whoheld
except SystemExit as stop: print(stop.code)
"""
    assert whoheld.run_command(default_python, "-c", code).stdout == "7\n"


def test_a_cost_that_could_not_be_calibrated_is_called_unknown(whoheld, default_python):
    code = """
import sys, whoheld
def forbid(event, arguments):
    if event == "compile": raise RuntimeError(event)
sys.addaudithook(forbid)
with whoheld.profile(): (lambda: None)()
"""
    listing = whoheld("functions", whoheld.run_command(default_python, "-c", code).trace).stdout
    assert "could not be calibrated" in listing
    assert "<lambda>" in listing
