"""Does one thing to its own process, then works on. It prints all that it can see of the result."""

import ctypes
import os
import resource
import signal
import struct
import subprocess
import sys
import threading
import time

libc = ctypes.CDLL("libc.so.6", use_errno=True)
MIB = 1 << 20
NOBODY = 65534
PR_SET_KEEPCAPS = 8
CAP_SETGID, CAP_SETUID, CAP_NET_BIND_SERVICE = 1 << 6, 1 << 7, 1 << 10
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWPID = 0x20000, 0x10000000, 0x20000000
LANDLOCK_CREATE_RULESET, LANDLOCK_RESTRICT_SELF, LANDLOCK_MAKE_DIR = 444, 446, 1 << 7

early_lock = threading.Lock()
late_lock = threading.Lock()


def take(lock, times):
    for _ in range(times):
        with lock:
            pass


def in_every_thread(field):
    values = set()
    for thread in os.listdir("/proc/self/task"):
        with open(f"/proc/self/task/{thread}/status") as status:
            values |= {line.split(None, 1)[1] for line in status if line.startswith(field + ":")}
    print(field, sorted(values))


def set_capabilities(effective, permitted):
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    assert libc.capset(header, struct.pack("6I", effective, permitted, 0, 0, 0, 0)) == 0


def fork_and_work():
    signals = []
    sys.stdout.flush()
    signal.signal(signal.SIGCHLD, lambda *_: signals.append(os.getpid()))
    child = os.fork()
    if not child:
        take(late_lock, 2)
        time.sleep(0.15)
        os._exit(len(signals))
    print("child", os.waitpid(child, 0)[1])


def changes_user():
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    in_every_thread("Uid")


def keeps_capabilities():
    assert libc.prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0
    os.setuid(NOBODY)
    set_capabilities(*[CAP_SETGID | CAP_NET_BIND_SERVICE] * 2)
    os.setgid(NOBODY)
    in_every_thread("Gid")
    in_every_thread("CapPrm")


def drops_capabilities():
    set_capabilities(0, 0)
    in_every_thread("CapPrm")
    print("setuid", libc.setuid(NOBODY), ctypes.get_errno())


def changes_capabilities_often():
    for turn in range(40):
        set_capabilities(CAP_SETGID * (turn % 2), CAP_SETGID | CAP_SETUID)
        print(libc.setgroups(0, None), end=" ")


def enters_user_namespace():
    user = os.getuid()
    print("unshare", libc.unshare(CLONE_NEWUSER | CLONE_NEWNS), ctypes.get_errno())
    with open("/proc/self/uid_map", "w") as mapping:
        mapping.write(f"0 {user} 1")
    in_every_thread("Uid")


def enters_mount_namespace():
    with open("/proc/self/ns/mnt") as namespace:
        print("setns", libc.setns(namespace.fileno(), CLONE_NEWNS))


def enters_pid_namespace():
    print("unshare", libc.unshare(CLONE_NEWUSER | CLONE_NEWPID))
    fork_and_work()


def changes_root():
    os.chroot(".")
    fork_and_work()


def restricts_files():
    rules = libc.syscall(LANDLOCK_CREATE_RULESET, struct.pack("Q", LANDLOCK_MAKE_DIR), 8, 0)
    print("landlock", libc.prctl(38, 1, 0, 0, 0), libc.syscall(LANDLOCK_RESTRICT_SELF, rules, 0))


def limits_memory(name):
    kind = getattr(resource, name)
    resource.setrlimit(kind, (256 * MIB, 300 * MIB))
    print(resource.getrlimit(kind), resource.prlimit(0, kind))
    take_many = [threading.Lock() for _ in range(20_000)]
    for lock in take_many:
        take(lock, 1)
    time.sleep(0.25)
    for size in (200, 300):
        try:
            print(len(bytes(size * MIB)))
        except MemoryError:
            print("no room for", size)
    try:
        os.execv("/", ["no program"])
    except OSError as error:
        print(error.errno, len(bytes(200 * MIB)), flush=True)
    show = [
        "/bin/sh",
        "-c",
        "ulimit -Sv; ulimit -Hv; ulimit -Sd; ulimit -Hd; echo $WHOHELD_LIMITS",
    ]
    subprocess.run(show, check=True)
    os.waitpid(os.posix_spawn(show[0], show, os.environ), 0)


def limits_memory_by_number():
    prlimit = {"x86_64": 302, "aarch64": 261}[os.uname().machine]
    limit = struct.pack("QQ", 200 * MIB, 200 * MIB)
    print(libc.syscall(prlimit, 0, resource.RLIMIT_AS, limit, None), len(bytes(150 * MIB)))


def limits_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (8, 8))
    start = time.monotonic()
    fork_and_work()
    # LTTng gives up after 3 s.
    print("stalled", time.monotonic() - start > 3)


def limits_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    sys.stdout.flush()
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limit[1]))
    child = os.fork()
    if not child:
        os._exit(0)
    status = os.waitpid(child, 0)[1]
    resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    print("child", status)


def limit_places(most):
    os.setuid(40_000 + os.getpid() % 20_000)  # The limit is for all of a user's processes.
    resource.setrlimit(resource.RLIMIT_NPROC, (most, most))


def forks_under_a_limit():
    limit_places(64)
    reader, writer = os.pipe()
    for _ in range(40):
        if not os.fork():
            os.close(writer)
            os._exit(len(os.read(reader, 1)))
    os.close(writer)
    print({os.wait()[1] for _ in range(40)})


def limits_threads(most):
    limit_places(int(most))
    done, count = threading.Event(), 0
    try:
        while True:
            threading.Thread(target=done.wait).start()
            count += 1
    except RuntimeError:
        print("threads", count)
    done.set()


def forbids(action, calls, how="libseccomp"):
    import filters

    rules = filters.forbidding(action, calls)
    if how == "libseccomp":
        rules.load()
    else:
        filters.install(rules, libc.prctl if how == "prctl" else filters.unhooked_prctl())


def forbids_and_forks(*how):
    forbids(*how)
    fork_and_work()


def forbids_in_every_thread(*how):
    forbids(*how)
    in_every_thread("Seccomp")


def forbids_in_a_worker():
    worker = threading.Thread(target=forbids, args=("refuse", "setuid"))
    worker.start()
    worker.join()
    while os.path.exists(f"/proc/self/task/{worker.native_id}"):
        time.sleep(0.001)
    os.setuid(NOBODY)


def loads(library):
    ctypes.CDLL(library)
    in_every_thread("Seccomp")


def forbids_in_many_groups():
    os.setgroups(range(1_000_000_000, 1_000_000_400))
    forbids_and_execs("kill", "socket")


def forbids_and_execs(*how):
    forbids(*how)
    os.execv(sys.executable, [sys.executable, __file__, "does_nothing"])


def allows_little():
    import filters

    done = threading.Event()
    worker = threading.Thread(target=lambda: done.wait() and take(late_lock, 1000))
    worker.start()
    calls = "write futex clock_nanosleep exit exit_group mmap munmap mprotect madvise brk"
    filters.allowing_in_all_threads(calls + " rt_sigaction rt_sigprocmask gettid").load()
    done.set()
    worker.join()
    time.sleep(0.25)


def shares_the_gil():
    def spin():
        end = time.monotonic() + 0.1
        while time.monotonic() < end:
            pass

    worker = threading.Thread(target=spin)
    worker.start()
    spin()
    worker.join()


def forbids_and_shares_the_gil(*how):
    forbids(*how)
    shares_the_gil()


def spawns_a_script_with_no_first_line():
    with open("script", "w") as script:
        script.write("echo ran")
    os.chmod("script", 0o755)
    try:
        os.waitpid(os.posix_spawn("./script", ["script"], os.environ), 0)
    except OSError as error:
        print(error.strerror)


def does_nothing():
    pass


take(early_lock, 3)
globals()[sys.argv[1]](*sys.argv[2:])
take(late_lock, 5)
print("done")
