"""A traced program does just what it does untraced."""

import ctypes.util

import pytest

from support.needs import need
from support.report import MS, assert_within, matching


def test_locks_signals_and_forks_look_the_same(whoheld, python):
    plain = whoheld.processes.start(python, whoheld.programs / "harm/observable.py")
    traced = whoheld.run(python, "harm/observable.py").stdout.splitlines()
    assert traced == plain.wait().stdout.splitlines()

    seen = dict(line.split(": ", 1) for line in traced)
    assert seen["fork warnings alone"] == "0"
    assert seen["fork warnings beside a thread"] == str(int(python.version >= (3, 12)))
    assert seen["interrupted calls"] == "0"
    for waiting_in in ("Lock", "RLock", "Queue", "SimpleQueue"):
        assert seen[f"ctrl-c in {waiting_in}"] == "'interrupted'"


@pytest.mark.parametrize("how", ["close", "closerange", "close_range", "closefrom", "dup2"])
def test_program_that_closes_every_descriptor(whoheld, default_python, how):
    run = whoheld.run(default_python, "harm/closes_descriptors.py", how)
    assert len(matching(run.report["threads"], name="late")) == 8


def test_a_robust_mutex_beyond_recovery(whoheld, default_python):
    run = whoheld.run(default_python, "harm/robust.py")
    assert run.stdout == "0 0\n" * 3 + "130 0\n" + "131 131\n" * 2
    assert [lock["acquisitions"] for lock in matching(run.report["locks"], kind="mutex")] == [5]


def call_odd_mutexes(whoheld, python, compile_c, function):
    library = compile_c("harm/odd_mutexes.c")
    return whoheld.run_command(
        python, "-c", f"import ctypes; ctypes.CDLL('{library}').{function}()"
    )


def test_a_thread_jumps_out_of_a_condition_wait_and_exits(whoheld, default_python, compile_c):
    report = call_odd_mutexes(whoheld, default_python, compile_c, "jump_out_of_a_wait").report
    assert [lock["acquisitions"] for lock in matching(report["locks"], kind="mutex")] == [2]


def test_reentering_a_robust_mutex_is_no_wait(whoheld, default_python, compile_c):
    report = call_odd_mutexes(whoheld, default_python, compile_c, "reenter_a_robust_mutex").report
    lock = report.lock(kind="mutex")
    assert (lock["acquisitions"], lock["contentions"]) == (1, 0)
    assert lock["held_ns"] > 95 * MS


@pytest.mark.parametrize("way", ["execl", "execle", "execlp", "execvp", "execveat", "quick_exit"])
def test_every_way_out_is_seen(whoheld, default_python, way):
    run = whoheld.run(default_python, "harm/execs.py", way)
    assert run.stdout == whoheld.run_plain(default_python, "harm/execs.py", way).stdout
    assert not run.report["notices"]
    (process,) = run.report["processes"]
    assert process["ending"] == ("exit" if way == "quick_exit" else "exec")


def test_gevent(whoheld, default_python):
    need(default_python.has_module("gevent"), "gevent", "./dev test installs it")
    run = whoheld.run(default_python, "harm/libraries.py", "gevent")
    assert run.stdout == "20 {499500} 0\n"
    assert "Traceback" not in run.stderr
    assert len(run.report["threads"]) > 2
    assert not run.report.findings("deadlock")


def test_a_greenlet_that_waits_before_the_hub_is_known(whoheld, default_python):
    need(default_python.has_module("gevent"), "gevent", "./dev test installs it")
    assert whoheld.run(default_python, "harm/early_greenlet.py").stdout == "woken\n"


@pytest.mark.pythons("3.14t", "3.15")  # 3.9 and 3.11 crash by themselves
def test_a_task_that_is_made_by_the_last_finalizer(whoheld, python):
    assert whoheld.run(python, "harm/last_task.py").stdout == "closed\n"


def assert_workers_were_traced(run):
    (lock,) = run.report.locks_used_by("worker-0", name="lock")
    assert lock["acquisitions"] == 20


def test_numpy(whoheld, default_python):
    need(default_python.has_module("numpy"), "numpy", "./dev test installs it")
    run = whoheld.run(default_python, "harm/libraries.py", "numpy")
    assert run.stdout == "20 {8000000} 0\n"
    assert_workers_were_traced(run)


@pytest.mark.parametrize("preload", ["$0:$LD_PRELOAD", "$LD_PRELOAD:$0"], ids=["before", "after"])
def test_jemalloc(whoheld, default_python, preload):
    jemalloc = ctypes.util.find_library("jemalloc")
    need(jemalloc, "jemalloc", "./dev test installs it")
    command = [default_python, whoheld.programs / "harm/libraries.py", "allocator"]
    run = whoheld.run_command("sh", "-c", f'LD_PRELOAD={preload} exec "$@"', jemalloc, *command)
    assert run.stdout == "20 {(199, True)} 0\n"
    assert_workers_were_traced(run)


def test_without_process_vm_readv_only_samples_are_missing(whoheld, default_python, compile_c):
    deny = compile_c("harm/deny_vm_readv.c", flags=())
    run = whoheld.run_command(deny, default_python, whoheld.programs / "figures/locks.py")
    assert matching(run.report["notices"], kind="no_sampling")
    assert "process_vm_readv" in run.stderr
    assert_within(run.report.made_in("lock")["wait_ns"], run.truth["lock-waiter"]["wait"])


def stress(whoheld, python, seed):
    run = whoheld.run(python, "harm/stress.py", seed, lossless=False)
    assert run.stdout == "200\n"
    (lock,) = matching(run.report["locks"], name="count_lock")
    assert lock["acquisitions"] == 200


def test_stress(whoheld, python):
    stress(whoheld, python, seed=0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 24))
def test_stress_with_more_seeds(whoheld, python, seed):
    """With nine interpreters, that is over 200 runs."""
    stress(whoheld, python, f"{python.name}/{seed}")
