"""A lack of cores is a finding only if the program caused it. The cause follows from evidence."""

import os
from pathlib import Path

import pytest

from support.report import MS, only

CGROUPS = Path("/sys/fs/cgroup")
COMPUTE = "import time\nwhile time.process_time() < 0.3: pass"


def shortage_of(run, *findings):
    assert tuple(finding["kind"] for finding in run.report["findings"]) == findings
    shortage = only(run.report["processes"])["short_of_cores"]
    assert shortage["summary"] in " ".join(run.stderr.split())
    return shortage


def test_more_threads_than_cores(whoheld, default_python):
    run = whoheld.run(default_python, "findings/short_of_cores.py")
    shortage = shortage_of(run, "oversubscribed")
    assert "threads were ready to run, on 1 core" in shortage["summary"]


def test_one_thread_on_a_busy_machine(whoheld, default_python):
    run = whoheld.run(default_python, "findings/busy_machine.py")
    shortage = shortage_of(run)
    assert shortage["others"] and not shortage["demand"]
    assert "fewer" not in run.stderr


@pytest.fixture
def fifth_of_a_core():
    unified = (CGROUPS / "cgroup.subtree_control").exists()
    parent = CGROUPS if unified else CGROUPS / "cpu"
    usable = os.access(parent, os.W_OK) and (
        not unified or "cpu" in (parent / "cgroup.subtree_control").read_text().split()
    )
    if not usable:
        pytest.skip("no cgroup with the cpu controller can be made here")
    group = parent / f"whoheld-test-{os.getpid()}"
    group.mkdir()
    try:
        (group / ("cpu.max" if unified else "cpu.cfs_quota_us")).write_text("20000")
        yield group
    finally:
        group.rmdir()


def test_a_quota(fifth_of_a_core, whoheld, default_python):
    enter = f'echo $$ > {fifth_of_a_core}/cgroup.procs && exec "$@"'
    run = whoheld.run_command("sh", "-c", enter, "sh", default_python, "-c", COMPUTE)
    process = only(run.report["processes"])
    assert shortage_of(run)["quota"]
    assert process["quota_millicores"] == 200
    assert process["throttled_ns"] > 100 * MS
    assert "fewer" not in run.stderr
