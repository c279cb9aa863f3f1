"""The process that records this one and makes its reports. cli/companion.h has the protocol."""

from __future__ import annotations

import _socket
import contextlib
import json
import os
import signal
from typing import Any

from ._installation import NotInstalledError, command

PR_SET_PTRACER = 0x59616D61


class RecordingError(RuntimeError):
    """whoheld could not record, or has no report. The message says why."""


def _own_environment() -> dict[str, str]:
    """For whoheld's own processes, which are no part of the program."""
    kept = {k: v for k, v in os.environ.items() if k not in ("LD_PRELOAD", "WHOHELD_RUN")}
    return {**kept, "WHOHELD_OWN": "1"}


def spawn_detached(arguments: list[str], descriptors: dict[int, int]) -> None:
    """Runs a program that forks and ends at once, which leaves no child for ours to come upon.

    `descriptors` gives the one of ours for each of its own. Its other standard ones lead nowhere.
    """
    actions: list[Any] = [(os.POSIX_SPAWN_DUP2, ours, its) for its, ours in descriptors.items()]
    for number in {0, 1, 2} - set(descriptors):
        actions.append((os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0))
    child = os.posix_spawn(
        arguments[0],
        arguments,
        _own_environment(),
        file_actions=actions,
        setsigmask=(),
        setsigdef=(signal.SIGCHLD, signal.SIGTERM),
    )
    with contextlib.suppress(ChildProcessError):  # the program may reap its children itself
        os.waitpid(child, 0)


_readers: list[int] = []


def _admit_latest_reader() -> None:
    """Under Yama, a process can be read from outside by only one other that it names."""
    if os.path.exists("/proc/sys/kernel/yama/ptrace_scope"):
        with contextlib.suppress(ImportError):
            import ctypes

            reader = _readers[-1] if _readers else 0
            ctypes.CDLL(None).prctl(PR_SET_PTRACER, *map(ctypes.c_ulong, (reader, 0, 0, 0)))


class Companion:
    def __init__(self) -> None:
        self._parent = os.getpid()
        # Not socket's, which gevent replaces with ones that run other greenlets meanwhile.
        self._socket, its_end = _socket.socketpair()
        self._socket.settimeout(None)
        its_end.settimeout(None)
        self._pid = 0
        try:
            try:
                spawn_detached([command(), "__companion"], {0: its_end.fileno()})
            except (OSError, NotInstalledError) as error:
                raise RecordingError(f"cannot start whoheld: {error}") from None
            finally:
                its_end.close()
            self._pid = self.ask("greet")["pid"]
        except BaseException:
            self._socket.close()
            raise

    @property
    def is_inherited(self) -> bool:
        """After a fork, it is still the parent's."""
        return os.getpid() != self._parent

    def admit(self) -> None:
        """Lets it read this process's memory, until it is closed."""
        _readers.append(self._pid)
        _admit_latest_reader()

    def ask(self, verb: str, **fields: object) -> Any:
        request = json.dumps({"do": verb, **fields}, ensure_ascii=False) + "\n"
        line = bytearray()
        with contextlib.suppress(OSError):
            self._socket.sendall(request.encode(errors="replace"), _socket.MSG_NOSIGNAL)
            while not line.endswith(b"\n") and (more := self._socket.recv(1 << 20)):
                line += more
        if not line.endswith(b"\n"):
            raise RecordingError("the whoheld command ended early. 'whoheld doctor' may say why.")
        reply = json.loads(line)
        if "error" in reply:
            raise RecordingError(reply["error"])
        return reply

    def close(self) -> None:
        """Returns once it has stopped recording, removed what it lent, and ended."""
        with contextlib.closing(self._socket), contextlib.suppress(OSError):
            if self.is_inherited:
                return
            self._socket.shutdown(_socket.SHUT_WR)
            while self._socket.recv(1 << 20):
                pass
        if self._pid in _readers:
            _readers.remove(self._pid)
            _admit_latest_reader()
