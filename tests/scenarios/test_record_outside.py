"""`whoheld record`, on processes that were started without the preload."""

import json
import signal
from types import SimpleNamespace

import pytest

from support.findings import names, tags
from support.processes import wait_until
from support.report import MS, notices, only


def start(whoheld, python):
    stop_file = whoheld.directory / "stop"
    process = whoheld.processes.start(python, whoheld.programs / "sampled/contended.py", stop_file)
    process.wait_for_line("ready")
    return process, stop_file


def start_recording(whoheld, process, *flags):
    trace = whoheld.new_trace()
    recorder = whoheld.start("record", "--pid", process.pid, "-o", trace, *flags)
    wait_until(lambda: b"look_up" in b"".join(map(read, trace.rglob("whoheld_0"))), "a keyframe")
    return recorder, trace


def read(path):
    return path.read_bytes()


@pytest.fixture(scope="module")
def run(module_whoheld, default_python):
    whoheld = module_whoheld
    process, stop_file = start(whoheld, default_python)
    trace = whoheld.new_trace()
    result = whoheld("record", "--pid", process.pid, "-o", trace, "--duration", 2)
    stop_file.touch()
    assert (result.status, process.wait().status) == (0, 0), result.stderr
    return SimpleNamespace(result=result, trace=trace, report=whoheld.report(trace))


def test_it_says_that_all_is_estimated(run):
    assert "has no preload, so it is sampled from outside" in run.result.stderr
    assert "every figure is an estimate" in run.result.stdout
    assert run.report["estimated"]
    assert notices(run.report) == {"estimated"}


def test_the_page_says_so_too(run, browser, whoheld):
    whoheld("export", run.trace, "--format=html", "-o", whoheld.directory / "page.html")
    page = browser.open(whoheld.directory / "page.html")
    assert page.find("#subject .tag").text == "estimated"
    assert page.find("#notices").text.startswith("Estimated, not measured.")
    costs = page.each("#finding-list b + b")
    assert costs and all(cost.startswith("~") for cost in costs)
    assert "cache_lock" in page.each("#labels .lock bdi")
    assert page.faults() == []


def test_the_holder_of_a_lock_is_named(run):
    (finding,) = run.report.findings("lock_contention")
    assert finding["resource"]["name"] == "cache_lock"
    assert (finding["culprits"][0]["thread"], finding["activity"]) == ("refresh", "sleep")
    assert tags(finding["culprits"][0]["stack"]) == {"HOLDS"}
    assert tags(finding["victims"][0]["stack"]) == {"WAITS"}
    assert run.report["duration_ns"] / 2 < finding["cost_ns"] < run.report["duration_ns"]


def test_the_holder_of_a_childs_gil_is_named(run):
    blockage = only(run.report["blocked_by"], kind="gil", holder="crunch", waiter="nap")
    assert blockage["pid"] == run.report["processes"][1]["pid"]
    assert blockage["time_ns"] > run.report.thread("nap")["time_ns"]["gil_wait"] / 2 > 0


def test_the_callback_that_blocks_a_loop_is_named(run):
    (finding,) = run.report.findings("loop_blocked")
    assert tags(finding["culprits"][0]["stack"]) == {"BLOCKS"}
    assert names(finding["victims"]) == {"MainThread"}


def test_the_workers_that_keep_work_waiting_are_named(run):
    (finding,) = run.report.findings("pool_exhausted")
    assert (names(finding["culprits"]), names(finding["victims"])) == ({"pool_0"}, {"order"})
    assert tags(finding["culprits"][0]["stack"]) == {"WORKS"}
    assert run.report.queue(name="pool")["max_depth"] in (2, 3)


def test_what_cannot_be_known_is_null(run):
    lock, thread = run.report.lock(name="cache_lock"), run.report.thread("refresh")
    unknown = [lock[key] for key in ("acquisitions", "held_ns", "timeouts", "failed_tries")]
    unknown += [lock["waits"]["median_ns"], run.report["loops"][0]["turns"]]
    unknown += [thread[key] for key in ("gil_takes", "gc_count", "lock_held_ns")]
    assert set(unknown) == {None}
    assert run.report["critical_path"] is None


def test_the_other_commands_read_the_trace(module_whoheld, run):
    whoheld, trace = module_whoheld, run.trace
    assert "crunch" in whoheld("functions", trace).stdout
    page = whoheld.directory / "page.html"
    assert whoheld("export", trace, "--format", "html", "-o", page).status == 0
    assert "every figure is an estimate" in page.read_text()
    assert json.loads(whoheld("diff", trace, trace, "--json").stdout)["before"]["estimated"]
    assert "whoheld:blame:" in whoheld.processes.run("babeltrace2", trace).stdout
    window = whoheld.report(trace, "--from", 1.2)
    assert 0 < window["duration_ns"] < run.report["duration_ns"] - 500 * MS
    assert window.lock(name="cache_lock")["wait_ns"] > 0


def test_the_commands_that_need_exact_figures_refuse(module_whoheld, run):
    result = module_whoheld("whatif", run.trace, "--unlock", "cache_lock", "--json")
    assert json.loads(result.stdout)["predicted_ns"] is None
    assert "sampled from outside" in result.stdout
    assert "sampled from outside" in module_whoheld("requests", run.trace).stderr


def test_it_ends_at_ctrl_c_and_with_its_target(whoheld, default_python):
    process, stop_file = start(whoheld, default_python)
    interrupted, first = start_recording(whoheld, process)
    outlasting, second = start_recording(whoheld, process, "--max-size", "1M")
    interrupted.popen.send_signal(signal.SIGINT)
    assert interrupted.wait().status == 0
    stop_file.touch()
    assert (process.wait().status, outlasting.wait().status) == (0, 0)
    assert {row["ending"] for row in whoheld.report(first)["processes"]} == {None}
    assert {row["ending"] for row in whoheld.report(second)["processes"]} == {"exit"}


@pytest.mark.parametrize("flag", ["--requests", "--flight-recorder", "--relay=localhost"])
def test_flags_that_need_the_preload_are_refused(whoheld, flag):
    process = whoheld.processes.start("sleep", "1000")
    result = whoheld("record", "--pid", process.pid, flag)
    assert result.status == 1
    assert f"{flag.partition('=')[0]} needs whoheld's library" in result.stderr
