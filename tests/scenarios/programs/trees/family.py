"""Makes a child in every way. Each takes a lock 100 times, and prints its role and pid."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time

lock = threading.Lock()


def work(role):
    def count():
        for _ in range(100):
            with lock:
                pass

    thread = threading.Thread(target=count, name=role)
    thread.start()
    thread.join()
    os.write(1, f"{role} {os.getpid()}\n".encode())


def again(role):
    return [sys.executable, __file__, role]


def in_child(function):
    pid = os.fork()
    if pid == 0:
        function()
        sys.exit()
    assert os.waitpid(pid, 0)[1] == 0


def exits_at_once():
    work("os._exit")
    os._exit(0)


def execs():
    work("before-exec")
    os.execv(sys.executable, again("after-exec"))


def fails_to_exec():
    try:
        os.execv("/nonexistent", ["nonexistent"])
    except FileNotFoundError:
        work("failed-exec")


def drops_privileges():
    if os.geteuid() == 0:
        os.setgid(65534)
        os.setuid(65534)
    work("unprivileged")
    os._exit(0)


def daemonize():
    """The daemon outlives this program, by longer than the test would wait."""
    ready, done = os.pipe()

    def detach():
        os.setsid()
        if os.fork() == 0:
            work("daemon")
            os.write(done, b"x")
            time.sleep(120)
        os._exit(0)

    in_child(detach)
    os.close(done)
    assert os.read(ready, 1)


def main():
    work("parent")
    daemonize()
    in_child(lambda: work("fork"))
    in_child(lambda: in_child(lambda: work("grandchild")))
    for function in (exits_at_once, execs, fails_to_exec, drops_privileges):
        in_child(function)
    subprocess.run(again("subprocess"), check=True)
    subprocess.run(["sh", "-c", '"$@"; exit', "sh", *again("shell")], check=True)
    assert os.waitpid(os.posix_spawn(sys.executable, again("posix_spawn"), os.environ), 0)[1] == 0
    for method in ("fork", "spawn", "forkserver"):
        child = multiprocessing.get_context(method).Process(target=work, args=[f"mp-{method}"])
        child.start()
        child.join()
        assert child.exitcode == 0
    work("parent-again")
    time.sleep(0.3)  # The daemon's totals come only with its next keyframe.


if __name__ == "__main__":
    work(sys.argv[1]) if sys.argv[1:] else main()
