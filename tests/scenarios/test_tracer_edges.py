"""Programs that do something rare, which the tracer must neither harm nor misreport."""

import json
import re
from pathlib import Path

import pytest

from support.calls import calls_by_thread, functions
from support.interpreters import FREE_THREADED
from support.needs import need
from support.report import MS, assert_close, assert_waited, assert_within, matching, only, share
from support.whoheld import PROGRAMS

TIMING = {"PYTHONPATH": PROGRAMS / "figures"}


@pytest.fixture
def library(compile_c):
    return compile_c("edges/library.c")


@pytest.fixture
def pure(whoheld):
    def pure(python, case, **options):
        return whoheld.run(python, "edges/pure.py", case, env=TIMING, **options)

    return pure


@pytest.fixture
def native(whoheld, default_python, library):
    def native(case, library=library, lossless=True, **variables):
        environment = TIMING | variables
        return whoheld.run(
            default_python, "edges/native.py", case, library, env=environment, lossless=lossless
        )

    return native


def blame(report, **fields):
    return sum(row["time_ns"] for row in matching(report["blocked_by"], **fields))


@pytest.mark.pythons(*FREE_THREADED)
def test_a_wait_for_the_gil_ends_when_an_import_turns_it_off_again(pure, python):
    run = pure(python, "imports")
    for name in ("napper-0", "napper-1", "napper-2"):
        napper, (asleep_ns, _) = run.report.thread(name), run.truth[name]["asleep"]
        awake_ns = napper["end_ns"] - napper["start_ns"] - asleep_ns
        assert_within(napper["time_ns"]["gil_wait"], [0, awake_ns])
        assert_within(napper["time_ns"]["blocked"], [asleep_ns, asleep_ns + awake_ns])


def test_a_struct_that_looks_like_the_gil_is_not_taken_for_it(native):
    run = native("gil_lookalike")
    assert run.truth["result"] == 42
    assert run.report.locks_used_by("gil_lookalike", kind="mutex")


def test_fork_handlers_older_than_the_tracers_are_not_traced(native, compile_c):
    run = native("fork_beside_waits", LD_PRELOAD=compile_c("edges/fork_handlers.c"))
    assert run.truth["statuses"] == [7] * 10
    assert not matching(run.report["notices"], kind="holds")


def test_fork_handlers_newer_than_the_tracers_leave_the_child_no_holds(native, compile_c):
    run = native("hold_in_child", compile_c("edges/fork_handlers.c"), lossless=False)
    main = run.report.thread("MainThread", pid=only(run.report["processes"], forked=True)["pid"])
    held, free = run.truth["MainThread"]["held"], run.truth["MainThread"]["free"]
    assert_within(main["lock_held_ns"], [held[0], main["end_ns"] - main["start_ns"] - free[0]])
    assert_within(run.report.lock(name="child_lock")["held_ns"], held)


def test_native_holds_end_although_the_table_of_locks_is_crowded(native):
    run = native("crowded")
    (lock,) = run.report.locks_used_by("crowded", kind="rwlock")
    assert_within(lock["held_ns"], run.truth["crowded"]["held"])
    spinner = run.report.thread("spinner")
    assert_within(spinner["lock_held_ns"], [0, run.truth["spinner"]["held"][1]])
    assert not matching(run.report["notices"], kind="holds")


def test_a_reader_is_blamed_only_for_the_time_that_it_stayed(native):
    run = native("readers")
    (lock,) = run.report.locks_used_by("writer", kind="rwlock")
    passer = blame(run.report, kind="rwlock", holder="passer")
    assert_within(passer, [0, run.truth["passer"]["held"][1]])
    stayer = blame(run.report, kind="rwlock", holder="readers")
    assert_close(stayer + passer + lock["unattributed_ns"], lock["wait_ns"])
    least, most = run.truth["writer"]["wait"]
    gil_wait_ns = run.report.thread("writer")["time_ns"]["gil_wait"]
    assert_within(stayer, [least - gil_wait_ns - run.truth["passer"]["held"][1], most])


@pytest.mark.pythons(*FREE_THREADED)
def test_naming_a_lock_survives_a_class_attribute_being_rebound(pure, python):
    run = pure(python, "rebinding")
    locks = run.report.locks_used_by("rebinding", kind="Lock")
    assert sum(share(lock, "rebinding")["acquisitions"] for lock in locks) >= run.truth["uses"]


def test_the_search_for_a_name_gives_up_among_large_containers(pure, default_python):
    locks = pure(default_python, "haystacks").report["locks"]
    names = {lock["site"]["file"]: lock["name"] for lock in locks if lock["site"]}
    assert names["<4 items>"] == "needles[]"
    assert "needles" not in names["<4000 items>"]


@pytest.mark.pythons("3.9", "3.14t")
def test_naming_a_lock_or_noting_a_death_raises_no_audit_event(pure, python):
    run = pure(python, "audited")
    assert run.report.lock(name="Account.lock")["acquisitions"] == 1
    assert run.truth["events"] == []


def test_one_line_makes_queues_and_pools_of_different_sizes(pure, default_python):
    queues = pure(default_python, "capacities").report["queues"]
    assert sorted(queue["capacity"] for queue in queues) == [1, 1, 100, 100]
    for queue in queues:
        assert (queue["full_ns"] > 0) == (queue["capacity"] == 1), queue


def test_a_process_killed_at_once_still_has_its_main_thread(whoheld, default_python):
    trace = whoheld.new_trace()
    run = whoheld("run", "-o", trace, default_python, "-Sc", "import os; os.kill(os.getpid(), 9)")
    assert re.search(r"whoheld report: [\d.]+ \w*s, 1 thread", run.stderr)
    report = json.loads(whoheld("report", trace, "--json").stdout)
    assert [thread["name"] for thread in report["threads"]] == ["MainThread"]
    assert [notice["kind"] for notice in report["notices"]] == ["no_end"]


def test_all_of_a_hundred_waiters_count_against_the_holder(pure, default_python):
    run = pure(default_python, "crowd")
    gate = run.report.made_in("crowd", name="gate")
    waiters = [run.truth[f"waiter-{number}"] for number in range(100)]
    least, most = (sum(bound) for bound in zip(*(waiter["wait"] for waiter in waiters)))
    assert_within(gate["wait_ns"], [least, most])
    assert_close(blame(run.report, name="gate") + gate["unattributed_ns"], gate["wait_ns"])
    shut_ns = sum(run.truth["opened"] - waiter["asked"] for waiter in waiters)
    assert_within(blame(run.report, name="gate", holder="crowd"), [shut_ns - most + least, shut_ns])


def test_holding_more_locks_than_are_timed_is_announced(pure, default_python):
    run = pure(default_python, "hoard", lossless=False)
    assert only(run.report["notices"], kind="holds")["count"] >= 8
    assert run.report.lock(name="stripes[]")["acquisitions"] == 41
    assert_within(run.report.thread("hoard")["lock_held_ns"], run.truth["hoard"]["held"])
    blamed_ns = blame(run.report, name="stripes[]", holder="hoard", waiter="waiter")
    assert_within(blamed_ns, run.truth["waiter"]["wait"])


@pytest.mark.pythons("3.9", "3.14t")
def test_a_deadlock_from_before_the_recording_has_its_lines(whoheld, python):
    program, trace = PROGRAMS / "capture/deadlocked.py", whoheld.new_trace()
    hung = whoheld.processes.start(python, program, env=whoheld.preload)
    hung.wait_for_line("ready")
    assert whoheld("record", "--pid", hung.pid, "-o", trace, "--duration", 1).status == 0
    (deadlock,) = whoheld.report(trace).findings("deadlock")
    stuck = {party["thread"]: party["stack"][0]["source"] for party in deadlock["culprits"]}
    assert stuck == {"left": "with wanted:", "right": "with wanted:"}


def test_a_wait_for_an_rlock_that_a_dead_thread_leaked_is_that_locks(pure, default_python):
    run = pure(default_python, "leaked")
    assert_within(run.report.lock(name="shared")["wait_ns"], run.truth["leaked"]["wait"])


def test_a_wait_for_a_queues_mutex_is_no_join(pure, default_python):
    run = pure(default_python, "unjoined")
    assert_waited(run.report.thread("worker"), "sync_wait", run.truth["worker"]["wait"])
    jobs = only(run.report["queues"], name="jobs")
    assert (jobs["join_wait_ns"], jobs["get_wait_ns"]) == (0, 0)


def test_a_signal_handler_that_locks_spoils_no_hold(native):
    run = native("interrupted")
    mine = run.report.lock(name="mine")
    assert mine["acquisitions"] == 1_000_000
    for lock in (mine, *run.report.locks_used_by("MainThread", kind="mutex")):
        assert lock["held_ns"] < run.truth["MainThread"]["loop"][1]


def run_embedded(whoheld, python, compile_c, *sources, flags=()):
    ask = "import sys, sysconfig as s; print(sys.prefix, *s.get_config_vars('LIBDIR', 'LDVERSION'))"
    home, folder, version = whoheld.processes.run(python, "-c", ask).stdout.split()
    library = Path(folder, f"libpython{version}.so.1.0")
    need(library.exists(), str(library), "use a Python that was built with --enable-shared")
    command = (compile_c("edges/embedder.c", ()), library, *sources)
    options = {"env": {"PYTHONHOME": home}, "lossless": not python.free_threaded}
    return whoheld.run_command(*command, flags=flags, **options)


@pytest.mark.pythons("3.9", "3.10", "system", "3.12", "3.13", "3.14", "3.14t")
def test_an_embedder_that_runs_python_only_off_its_main_thread(whoheld, python, compile_c):
    code = "import threading\nlock = threading.Lock()\nlock.acquire()\nlock.acquire(timeout=0.1)"
    report = run_embedded(whoheld, python, compile_c, code).report
    if matching(report["notices"], kind="unpatched"):
        assert python.free_threaded
    else:
        assert report.lock(name="lock")["timeouts"] == 1


@pytest.mark.pythons("3.9", "3.10", "system")
def test_an_embedders_thread_that_was_overtaken_has_its_calls_counted(whoheld, python, compile_c):
    code = "def work(): pass\nfor _ in range(7): work()"
    run = run_embedded(whoheld, python, compile_c, code, "pass", flags=["--calls"])
    assert not run.report["notices"]
    assert list(calls_by_thread(functions(whoheld, run.trace), "work").values()) == [7]


@pytest.mark.pythons("3.9", "system", "3.13", "3.14t")
@pytest.mark.parametrize(("how", "timeouts"), [("interrupted", 0), ("timed_out", 1), ("raised", 0)])
def test_a_wait_that_signals_interrupt_is_one_wait(whoheld, python, how, timeouts):
    run = whoheld.run(python, "edges/long_waits.py", how)
    lock = run.report.lock(name="lock")
    assert (lock["contentions"], lock["waits"]["count"], lock["timeouts"]) == (1, 1, timeouts)
    assert_close(lock["waits"]["longest_ns"], lock["wait_ns"])
    main = run.report.thread("MainThread")
    away_ns = main["time_ns"]["gil_held"] + main["core_wait_ns"]
    assert_within(lock["wait_ns"], [run.truth["wait_ns"] - away_ns, run.truth["wait_ns"]])


def test_a_wait_keeps_its_line_if_the_signal_handler_never_returns(whoheld, default_python):
    lock = whoheld.run(default_python, "edges/long_waits.py", "never_resumed").report.lock(
        name="lock"
    )
    (site,) = lock["wait_sites"]
    assert site["stack"][0]["function"] == "wait_under_signals"
    assert site["wait_ns"] == lock["waits"]["longest_ns"] == lock["wait_ns"] > 0


@pytest.mark.pythons("system", "3.13")
@pytest.mark.parametrize(("waiter", "kind"), [("daemon", "lock_contention"), ("main", "deadlock")])
def test_the_exit_stops_a_daemon_thread_that_holds_a_lock(whoheld, python, waiter, kind):
    run = whoheld.run(python, "edges/stranded.py", waiter, status=None)
    (finding,) = run.report["findings"]
    assert finding["kind"] == kind
    assert ("ended with lock still held" in finding["summary"]) == (waiter == "main")


def test_a_wait_from_before_the_recording_has_its_whole_length(whoheld, default_python):
    program = whoheld.programs / "edges/long_waits.py"
    process = whoheld.processes.start(default_python, program, "old", env=whoheld.preload)
    process.wait_for_line("ready")
    trace = whoheld.new_trace()
    assert whoheld("record", "--pid", process.pid, "--duration", 0.5, "-o", trace).status == 0
    report = whoheld.report(trace)
    lock = report.lock(name="lock")
    assert lock["waits"]["longest_ns"] > lock["wait_ns"] + 1500 * MS
    finding = only(report["findings"], kind="lock_contention")
    assert "The waiting began before the recording" in finding["summary"]
    backlog = only(report["queues"], kind="ThreadPoolExecutor")
    assert (backlog["depth"], backlog["mean_stay_ns"]) == (1, None)
    assert report["overhead"]["background_ns"] > 0


@pytest.mark.pythons("3.9", "system", "3.14t")
def test_a_freed_thread_state_is_not_walked(whoheld, python):
    program = PROGRAMS / "edges" / "threading_in_subinterpreter.py"
    arguments = ("run", "-o", whoheld.new_trace(), python, "-S", program)
    result = whoheld(*arguments, env={"MALLOC_PERTURB_": "65"})
    assert (result.status, result.stdout) == (0, "{}\n"), result.stderr


def test_an_estimated_hold_stops_on_the_clock_that_it_started_on(whoheld, default_python):
    report = whoheld.run(default_python, "edges/hot_holds.py").report
    hot = report.lock(name="hot")
    assert hot["held_estimated"]
    assert hot["held_ns"] < report["duration_ns"]
    overlap = report.thread("overlap")
    assert overlap["lock_held_ns"] < (overlap["end_ns"] - overlap["start_ns"]) * 0.8
