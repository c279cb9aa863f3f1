"""Every Python process of a tree is in the one report, with its own figures only."""

import os
import shutil

import pytest

from support.interpreters import SYSTEM, WITH_GIL
from support.needs import need
from support.report import MS, matching, only

ROLES = (
    *("parent", "parent-again", "fork", "grandchild", "os._exit", "daemon", "unprivileged"),
    *("before-exec", "after-exec", "failed-exec", "subprocess", "shell", "posix_spawn"),
    *("mp-fork", "mp-spawn", "mp-forkserver"),
)
SERVERS = {
    "gunicorn": "gunicorn --bind unix:socket --workers 2 --threads 4 wsgi_app",
    "uwsgi": "uwsgi --plugin python3 --http-socket socket --master --processes 2 --threads 4"
    " --module wsgi_app",
    "waitress": "waitress-serve --unix-socket socket wsgi_app:application",
}


def test_every_kind_of_child(whoheld, python):
    run = whoheld.run(python, "trees/family.py")
    pids = dict(line.split() for line in run.stdout.splitlines())
    assert sorted(pids) == sorted(ROLES)
    counts = {
        (use["thread"], lock["pid"]): use["acquisitions"]
        for lock in matching(run.report["locks"], name="lock")
        for use in lock["threads"]
    }
    assert counts == {(role, int(pid)): 100 for role, pid in pids.items()}
    for role, pid in pids.items():
        assert run.report.thread(role)["pid"] == int(pid)
    assert only(run.report["processes"], pid=int(pids["shell"]))["argv"][1].endswith("/family.py")


def test_child_of_a_thread_ends_with_that_thread(whoheld, python):
    run = whoheld.run(python, "trees/fork_from_thread.py")
    assert run.stdout == "the child's wait status: 0\n"
    assert len(run.report["processes"]) == 2


@pytest.mark.pythons(*set(WITH_GIL) - {"3.9", "3.10", "3.11", SYSTEM})
def test_sub_interpreters_have_gils_of_their_own(whoheld, python):
    report = whoheld.run(python, "trees/own_gils.py").report
    threads = [report.thread("sub-a"), report.thread("sub-b")]
    held = [thread["time_ns"]["gil_held"] for thread in threads]
    assert min(held) >= 475 * MS
    both = max(t["end_ns"] for t in threads) - min(t["start_ns"] for t in threads)
    assert sum(held) > both


def test_kill_loses_little_and_nothing_of_a_sibling(whoheld, default_python):
    run = whoheld.run(default_python, "trees/killed.py", lossless=False)
    victim = run.report.thread("victim", pid=run.truth["victim"])
    assert victim["end_ns"] - victim["start_ns"] >= run.truth["lived_ns"] - 250 * MS
    assert victim["lock_held_ns"] > 0
    assert matching(run.report["notices"], pid=run.truth["victim"])
    sibling = run.report.thread("sibling")
    assert run.report.lock(pid=sibling["pid"], name="lock")["acquisitions"] == 1000


@pytest.mark.parametrize("server", SERVERS)
def test_web_server_under_load(whoheld, default_python, server):
    command = SERVERS[server].split()
    program = shutil.which(command[0], path=os.defpath)
    need(program, server, "./dev test installs it")
    run = whoheld.run(default_python, "trees/load_server.py", program, *command[1:])
    locks = [lock for lock in run.report["locks"] if "wsgi_app.py" in str(lock["site_stack"][:1])]
    assert {str(lock["pid"]): lock["acquisitions"] for lock in locks} == run.truth
    assert sum(lock["held_ns"] for lock in locks) >= 40 * 10 * MS
    assert sum(lock["contentions"] for lock in locks) > 0
