"""Whatever a program does to its own process, it fares as it does untraced.

The tracer either goes on, or goes quiet and the report says why.
"""

import os
import re

import pytest

from support.alone import run_alone
from support.needs import need
from support.report import matching
from support.whoheld import ROOT

PROGRAM = "harm/confined.py"
AS_ROOT = {
    *("changes_user", "keeps_capabilities", "drops_capabilities", "changes_capabilities_often"),
    *("enters_mount_namespace", "changes_root", "limits_threads", "forks_under_a_limit"),
    *("forbids_in_a_worker", "forbids_in_many_groups"),
}


def run_alike(whoheld, python, case, before=()):
    """Runs a case plain, dormant and recorded."""
    arguments = case.split()
    if arguments[0] in AS_ROOT and os.geteuid() != 0:
        pytest.skip("only root can do this to a process")
    need(python.has_module("seccomp"), "python3-seccomp", "./dev test installs it")
    command = [*before, python, whoheld.programs / PROGRAM, *arguments]
    plain = whoheld.processes.run(*command)
    assert plain.status == 0 and plain.stdout.endswith("done\n"), plain.stderr
    dormant = whoheld.processes.run(*command, env=whoheld.preload)
    assert (dormant.status, dormant.stdout, dormant.stderr) == (0, plain.stdout, plain.stderr)
    run = whoheld.run_command(*command, lossless=False)
    assert run.stdout == plain.stdout
    return run.report


def acquisitions(report, name):
    return [lock["acquisitions"] for lock in matching(report["locks"], name=name)]


def kinds(report):
    return {notice["kind"] for notice in report["notices"]}


@pytest.mark.parametrize(
    "case",
    [
        "changes_user",
        "keeps_capabilities",
        "drops_capabilities",
        "enters_user_namespace",
        "enters_mount_namespace",
        "restricts_files",
        "limits_memory RLIMIT_AS",
        "limits_memory RLIMIT_DATA",
        "limits_memory_by_number",
        "limits_file_size",
        "spawns_a_script_with_no_first_line",
        "forbids_in_a_worker",
        "forbids_in_every_thread kill ptrace,mount,set_mempolicy",
    ],
)
def test_tracing_goes_on(whoheld, default_python, case):
    report = run_alike(whoheld, default_python, case)
    assert not report["notices"]
    assert acquisitions(report, "early_lock") == [3]
    assert acquisitions(report, "late_lock") == [5]
    assert report["processes"][0]["stopped_ns"] < report["duration_ns"]


def test_a_library_confines_the_process_as_it_loads(whoheld, default_python, compile_c):
    report = run_alike(whoheld, default_python, f"loads {compile_c('harm/confining.c')}")
    assert not report["notices"]
    assert acquisitions(report, "late_lock") == [5]


def test_children_leave_the_program_its_places_for_processes(whoheld, default_python):
    (notice,) = run_alike(whoheld, default_python, "forks_under_a_limit")["notices"]
    assert notice["count"] == 40 and "ulimit -u" in notice["message"]


def test_a_plain_user_enters_a_user_namespace(plain_user, default_python):
    report = run_alike(plain_user, default_python, "enters_user_namespace")
    assert not report["notices"]
    assert acquisitions(report, "late_lock") == [5]


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("changes_capabilities_often", "too often"),
        ("enters_pid_namespace", "namespace"),
        ("limits_threads 1", "ulimit -u"),
        ("limits_threads 70", "ulimit -u"),
        ("forbids_and_forks kill socket,connect", "seccomp"),
        ("forbids_and_forks refuse open,openat prctl", "seccomp"),
        ("forbids_and_forks kill close_range", "seccomp"),
        ("forbids_and_forks kill membarrier prctl", "seccomp"),
        ("forbids_and_forks refuse membarrier", "seccomp"),
        ("forbids_and_shares_the_gil kill getrusage", "seccomp"),
        ("forbids_and_execs kill socket,membarrier", "seccomp"),
        ("forbids_and_execs kill clone,clone3,fork,vfork", "seccomp"),
        ("forbids_in_many_groups", "seccomp"),
        ("allows_little", "seccomp"),
    ],
)
def test_the_tracer_goes_quiet_and_says_why(whoheld, default_python, case, reason):
    report = run_alike(whoheld, default_python, case)
    (notice,) = matching(report["notices"], kind="quiet")
    assert reason in notice["message"]
    assert report["partial"] and "no_end" not in kinds(report)
    assert acquisitions(report, "early_lock") == [3]


def test_a_child_with_few_descriptors_is_not_kept_waiting(whoheld, default_python):
    run = run_alone(whoheld, default_python, whoheld.programs / PROGRAM, "limits_descriptors")
    assert run.stdout == "child 0\nstalled False\ndone\n"
    (notice,) = run.report["notices"]
    assert notice["count"] == 1 and "ulimit -n" in notice["message"]


@pytest.mark.parametrize("case", ["changes_root", "forbids_and_forks kill socket unseen"])
def test_a_child_that_cannot_be_traced_is_counted(whoheld, default_python, case):
    report = run_alike(whoheld, default_python, case)
    assert [notice["count"] for notice in report["notices"]] == [1]
    assert report["partial"] and len(report["processes"]) == 1
    assert acquisitions(report, "late_lock") == [5]


@pytest.mark.parametrize("how", ["forbids_and_forks", "forbids_and_execs"])
def test_a_filter_that_kills_for_sampling_costs_only_samples(whoheld, default_python, how):
    report = run_alike(whoheld, default_python, f"{how} kill process_vm_readv")
    assert kinds(report) == {"no_sampling"}
    assert 5 in acquisitions(report, "late_lock")


@pytest.mark.parametrize("filtered", ["kill set_mempolicy,get_mempolicy", "refuse membarrier"])
def test_an_inherited_filter_that_can_be_lived_with(whoheld, default_python, filtered):
    manager = [default_python, whoheld.programs / "harm/filters.py", *filtered.split()]
    report = run_alike(whoheld, default_python, "does_nothing", before=manager)
    assert not report["notices"]
    assert acquisitions(report, "late_lock") == [5]


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ('exec "$0" "$1/filters.py" kill socket,membarrier', "seccomp"),
        ("ulimit -v 200000; exec", "ulimit -v"),
    ],
)
def test_a_python_that_starts_confined_is_left_alone(whoheld, default_python, setting, reason):
    script = f'"$0" -c pass; {setting} "$0" "$1/confined.py" does_nothing'
    command = ["/bin/sh", "-c", script, default_python, whoheld.programs / "harm"]
    run = whoheld.run_command(*command, lossless=False)
    assert run.stdout == "done\n"
    assert any(reason in notice["message"] for notice in run.report["notices"])
    assert run.report["partial"] and not acquisitions(run.report, "late_lock")


@pytest.mark.parametrize(
    ("case", "flags"), [("enters_pid_namespace", []), ("shares_the_gil", ["--calls"])]
)
def test_filters_are_judged_by_every_call_that_the_tracer_makes(
    whoheld, default_python, case, flags
):
    def calls_in(log):
        return set(re.findall(r"^\d+ +(\w+)\(", log.read_text(), re.MULTILINE))

    plain, traced = whoheld.directory / "plain", whoheld.directory / "traced"
    command = [default_python, whoheld.programs / PROGRAM, case]
    assert whoheld.processes.run("strace", "-fo", plain, *command).status == 0
    whoheld.run_command("strace", "-fo", traced, *command, flags=flags, lossless=False)
    source = (ROOT / "tracer/recorder/confinement/seccomp.c").read_text()
    judged = set(re.findall(r"\{SYS_(\w+),", source))
    made_only_without_a_filter = {"get_mempolicy", "set_mempolicy", "perf_event_open", "ioctl"}
    assert "recvmsg" in calls_in(traced)
    assert calls_in(traced) - calls_in(plain) - made_only_without_a_filter <= judged
