"""Seccomp filters, installed as programs do it: through libseccomp, or by prctl and ctypes."""

import ctypes
import errno
import os
import struct
import sys

import seccomp

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
ACTIONS = {"kill": seccomp.KILL_PROCESS, "refuse": seccomp.ERRNO(errno.EPERM)}


def forbidding(action, calls):
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for call in calls.split(","):
        rules.add_rule(ACTIONS[action], call)
    return rules


def allowing_in_all_threads(calls):
    rules = seccomp.SyscallFilter(seccomp.KILL_PROCESS)
    rules.set_attr(seccomp.Attr.CTL_TSYNC, 1)
    for call in calls.split():
        rules.add_rule(seccomp.ALLOW, call)
    return rules


def install(rules, prctl):
    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        code = file.read()
    steps = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(steps))
    assert prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    assert prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) == 0


def unhooked_prctl():
    """As a program in Go or Rust makes the call, where no preload can see it."""
    libc = ctypes.CDLL("libc.so.6")
    libc.dlvsym.restype = ctypes.c_void_p
    versions = (b"GLIBC_2.2.5", b"GLIBC_2.17")
    found = (libc.dlvsym(ctypes.c_void_p(libc._handle), b"prctl", it) for it in versions)
    return ctypes.CFUNCTYPE(ctypes.c_int)(next(filter(None, found)))


if __name__ == "__main__":
    # ACTION CALLS COMMAND...: a service manager's filter, which the command only inherits.
    install(forbidding(*sys.argv[1:3]), unhooked_prctl())
    os.execv(sys.argv[3], sys.argv[3:])
