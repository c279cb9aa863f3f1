"""`with whoheld.recording() as r` gives the report of a block."""

import json
import signal

import pytest

from support.module import assert_nothing_is_left, module_environment
from support.report import assert_close

PROGRAM = "blocks/blocks.py"


def run_blocks(whoheld, python, *steps, **environment):
    temporary = whoheld.new_trace().with_suffix(".tmp")
    environment = {**module_environment(whoheld, temporary), **environment}
    trace = whoheld.new_trace()
    result = whoheld.run_plain(python, PROGRAM, trace, *steps, env=environment)
    assert (result.status, result.stderr) == (0, "")
    assert_nothing_is_left(whoheld, temporary)
    return {"trace": trace, **json.loads(result.stdout)}


@pytest.fixture(scope="module")
def told(module_whoheld, default_python):
    return run_blocks(module_whoheld, default_python, **module_whoheld.preload)


def assert_tells_of_contention(block):
    assert (block["kind"], block["victim"]) == ("lock_contention", "MainThread")
    assert block["culprit"] == ["keeper", "time.sleep(seconds)"]
    assert block["text"] and block["page"] == "<!doctype html>"
    assert block["duration_ns"] >= block["lasted"]
    assert not block["children"]
    assert not [file for file in block["places"] if "/whoheld/_" in file]


def test_the_report_is_of_just_the_block(told):
    block = told["contention"]
    assert_tells_of_contention(block)
    assert block["exact"] and not block["notices"]
    assert_close(block["cost_ns"], block["waited"])


def test_without_the_preload_it_is_seen_from_outside(whoheld, default_python):
    told = run_blocks(whoheld, default_python, "contention", "exception", "interrupt")
    assert_tells_of_contention(told["contention"])
    assert not told["contention"]["exact"]
    assert told["exception"] == ["mine", 0, None]
    assert told["interrupt"] == [["deadlock", ["MainThread", "crosser"]]]


def test_an_exception_passes_through_and_the_trace_is_kept_if_asked(told, module_whoheld):
    assert told["exception"] == ["mine", 0, None]
    assert module_whoheld.report(told["trace"])["threads"]


def test_an_interrupt_leaves_the_deadlock_that_it_broke(told):
    assert told["interrupt"] == [["deadlock", ["MainThread", "crosser"]]]


def test_its_own_waits_and_processes_are_in_no_other_report(told):
    assert told["on_a_loop"] == []


def test_misuse_is_explained(told):
    too_early, folder_in_use = told["misuse"]
    assert "until the block has ended" in too_early
    assert "already holds a trace" in folder_in_use


@pytest.mark.pythons("3.9", "3.14t", "3.15")
def test_under_run_it_leaves_the_whole_recording_alone(whoheld, python):
    run = whoheld.run(python, PROGRAM, whoheld.new_trace(), "contention")
    assert_tells_of_contention(run.truth["contention"])
    assert [finding["kind"] for finding in run.report["findings"]] == ["lock_contention"]
    assert run.report.lock(name="lock")["contentions"] == 2
    assert "_companion.py" not in json.dumps(run.report["unexplained"])


def test_a_program_that_is_killed_in_the_block_leaves_nothing(whoheld, default_python, tmp_path):
    program = "import os, whoheld\nwith whoheld.recording(): os.kill(os.getpid(), 9)"
    environment = {**module_environment(whoheld, tmp_path / "tmp"), **whoheld.preload}
    result = whoheld.processes.run(default_python, "-c", program, env=environment)
    assert result.status == -signal.SIGKILL
    assert_nothing_is_left(whoheld, tmp_path / "tmp")


def test_importing_the_module_loads_none_of_this(whoheld, default_python, tmp_path):
    program = "import sys, whoheld; print(*sys.modules)"
    environment = module_environment(whoheld, tmp_path / "tmp")
    loaded = whoheld.processes.run(default_python, "-S", "-c", program, env=environment).stdout
    assert "whoheld" in loaded.split()
    assert not {"whoheld._recording", "whoheld.report", "json", "subprocess"} & set(loaded.split())
