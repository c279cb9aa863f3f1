"""The line of progress, on a real terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pytest

from support import made_up
from support.processes import TIME_LIMIT, wait_until

ERASE = b"\r\x1b[K"
LINE = rb"\rwhoheld: [^\r\n\x1b]*\x1b\[K"


class Terminal:
    """Has a command's stdout and stderr."""

    def __init__(self, whoheld, *arguments, columns=80, term="xterm"):
        self.reader, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.popen = subprocess.Popen(
            [whoheld.binary, *arguments],
            stdout=device,
            stderr=device,
            env={**os.environ, "TERM": term, "NO_COLOR": "1"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(device)
        self.shown = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.popen.kill()
        self.popen.wait()
        os.close(self.reader)

    def read(self):
        assert select.select([self.reader], [], [], TIME_LIMIT)[0], self.shown
        try:
            self.shown += os.read(self.reader, 65536)
        except OSError:  # the end of a terminal's output
            return False
        return True

    def wait_for(self, pattern):
        while not re.search(pattern, self.shown):
            assert self.read(), self.shown

    def finish(self):
        while self.read():
            pass
        return self.popen.wait()

    def what_stays(self):
        """All that follows the progress, which must have come first and been erased."""
        progress = re.match(rb"(?:%s)+%s" % (LINE, re.escape(ERASE)), self.shown)
        assert progress, self.shown[:1000]
        return self.shown[progress.end() :].decode().replace("\r\n", "\n")


def write(folder, seconds, waiters):
    return made_up.write(folder, made_up.Process(7, range(0, seconds * 1000, 50), waiters))


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    return write(tmp_path_factory.mktemp("long"), 20, 50)


@pytest.fixture
def endless_export(tmp_path):
    """The arguments of one that lasts until its file is read."""
    os.mkfifo(tmp_path / "out")
    return "export", write(tmp_path / "trace", 1, 2), "--format=collapsed", "-o", tmp_path / "out"


def slow_down(terminal):
    """Lets it run only briefly between pauses, until it shows how much it has read."""

    def has_shown():
        terminal.popen.send_signal(signal.SIGCONT)
        if select.select([terminal.reader], [], [], 0.0005)[0]:
            assert terminal.read(), terminal.shown
        shown = re.search(rb"reading the trace, \d+% \(\d+ s\)", terminal.shown)
        terminal.popen.send_signal(signal.SIGCONT if shown else signal.SIGSTOP)
        return shown

    wait_until(has_shown, "a share")


@pytest.mark.parametrize(
    "command",
    [
        "report",
        "functions --json --from 1",
        "whatif --unlock the_lock",
        "export --format collapsed -o -",
        "diff --json --before {}",
    ],
)
def test_long_work_shows_progress_and_leaves_only_its_output(whoheld, long_trace, command):
    arguments = [*command.format(long_trace).split(), long_trace]
    with Terminal(whoheld, *arguments) as terminal:
        slow_down(terminal)
        assert terminal.finish() == 0
    plain = whoheld(*arguments)
    assert terminal.what_stays() == plain.stdout + plain.stderr


def test_an_error_comes_on_a_clean_line(whoheld, long_trace):
    with Terminal(whoheld, "requests", long_trace) as terminal:
        slow_down(terminal)
        assert terminal.finish() == 1
    assert terminal.what_stays().startswith("whoheld: this trace has no requests")


def test_line_comes_late_fits_a_narrow_terminal_and_goes_at_an_interrupt(whoheld, endless_export):
    start = time.monotonic()
    with Terminal(whoheld, *endless_export, columns=12) as terminal:
        terminal.wait_for(rb"whoheld")
        assert time.monotonic() - start >= 0.5
        terminal.wait_for(rb"\rwhoheld: wr\x1b\[K")
        terminal.popen.send_signal(signal.SIGINT)
        assert terminal.finish() == -signal.SIGINT
    assert terminal.what_stays() == ""


def test_none_on_a_dumb_terminal_or_in_a_file(whoheld, endless_export):
    to_file = whoheld.start(*endless_export)
    with Terminal(whoheld, *endless_export, term="dumb") as dumb:
        with Terminal(whoheld, *endless_export) as witness:
            witness.wait_for(rb"writing \(1 s\)")
        assert not select.select([dumb.reader], [], [], 0)[0]
    assert to_file.stderr == ""
