"""Leaves by the libc function that it is given."""

import ctypes
import sys

libc = ctypes.CDLL("libc.so.6")
AT_FDCWD = -100
shell = [b"sh", b"-c", b'echo "$0 $1 ${WORD-plain}"', b"two words", b"", None]
listed = (ctypes.c_char_p * len(shell))(*shell)
variables = (ctypes.c_char_p * 2)(b"WORD=given", None)
ways = {
    "execl": lambda path: libc.execl(path, *shell),
    "execle": lambda path: libc.execle(path, *shell, variables),
    "execlp": lambda path: libc.execlp(path.rpartition(b"/")[2], *shell),
    "execvp": lambda path: libc.execvp(path.rpartition(b"/")[2], listed),
    "execveat": lambda path: libc.execveat(AT_FDCWD, path, listed, variables, 0),
    "quick_exit": lambda path: path == b"/bin/sh" and libc.quick_exit(0),
}
print(ways[sys.argv[1]](b"/bin/no such program"), flush=True)
ways[sys.argv[1]](b"/bin/sh")
