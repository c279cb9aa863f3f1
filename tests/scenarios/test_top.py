"""whoheld top: its frames, and its screen in a real terminal."""

import os
import re
import signal
import unicodedata
from pathlib import Path

import pytest

from support.capture import state_of
from support.live import Shop, Terminal, line_of, metric, parse_metrics, stores_of_top
from support.processes import wait_until


@pytest.fixture(scope="module")
def shop(module_whoheld, default_python):
    """It has been deadlocked since before anybody watched."""
    shop = Shop(module_whoheld, default_python, busy=True, env=module_whoheld.preload)
    shop.order("deadlock")
    return shop


@pytest.fixture(scope="module")
def frames(module_whoheld, shop):
    top = module_whoheld.start("top", "--pid", shop.pid, "--batch", "--count=2", "--interval=0.6")
    result = top.wait()
    assert (result.status, result.stderr) == (0, "")
    assert not stores_of_top(top.pid)
    return re.split(r"^(?=whoheld top )", result.stdout, flags=re.MULTILINE)[1:]


def row(frame, section, name):
    """Its cells, of which the empty ones are left out."""
    table = next(part for part in frame.split("\n\n") if part.startswith(section))
    return next(re.split(r"  +", line) for line in table.splitlines() if line.startswith(name))


def width_of(text):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def test_frames_have_the_findings_and_then_the_tables(frames):
    assert len(frames) == 2
    sections = [part.split("  ")[0].split("\n")[0] for part in frames[-1].split("\n\n")[1:-1]]
    assert sections == ["Findings", "Threads", "Locks", "Queues", "Event loops"]
    for frame in frames:
        assert re.findall(r"^\d\. (\w+):", frame, re.MULTILINE)[:2] == [
            "deadlock",
            "lock_contention",
        ]
        assert f"left waits at {line_of('crosses')}" in frame
        assert not re.search(r"incomplete|~|^!", frame, re.MULTILINE)


def test_rows_name_the_holder_and_its_line(frames):
    frame = frames[-1]
    assert row(frame, "Locks", "stock_lock")[-3:-1] == ["counter", line_of("holds the stock")]
    assert row(frame, "Locks", "left_lock")[-3:-1] == ["left", line_of("crosses")]
    assert "waits for right_lock, held by right" in row(frame, "Threads", "left")
    _, depth, *_, busy, idle, _, at, _ = row(frame, "Queues", "packers")
    assert (depth, busy, idle, at) == ("3", "2", "-", line_of("packs"))
    assert line_of("blocks the loop") in row(frame, "Event loops", "loop")


def test_names_stay_text(frames):
    assert "\x1b" not in frames[-1]
    assert row(frames[-1], "Threads", "loop")[0] == r'loop "1" \ \n\x1b[2J'


def test_many_threads_that_have_ended_share_a_row(whoheld, default_python):
    shop = Shop(whoheld, default_python, env=whoheld.preload)
    top = whoheld.start("top", "--pid", shop.pid, "--batch", "--interval=0.3")
    wait_until(lambda: "Threads" in top.stdout, "the first frame")
    shop.order("many")
    shop.finish()
    frame = top.wait().stdout.split("whoheld top ")[-1]
    assert re.search(r"^1\d\d threads +\d+% .* ended ", frame, re.MULTILINE)
    assert row(frame, "Threads", "idler")


def test_a_process_without_the_preload_is_estimated(whoheld, default_python):
    shop = Shop(whoheld, default_python, busy=True)
    shop.order("deadlock")
    top = whoheld.start("top", "--pid", shop.pid, "--batch", "--prometheus=shop.prom")
    file = whoheld.directory / "shop.prom"
    wait_until(lambda: "lock_contention: counter" in top.stdout, "the contention")
    metrics = parse_metrics(file.read_text())
    shop.finish()
    result = top.wait()
    assert result.status == 0
    assert not stores_of_top(top.pid)

    frame = result.stdout.split("whoheld top ")[-2]
    assert "estimates" in frame
    assert "1. deadlock: " in frame
    _, waited, *_, holder, at, _ = row(frame, "Locks", "stock_lock")
    assert (waited[0], holder, at) == ("~", "counter", line_of("holds the stock"))
    assert (metric(metrics, "estimated"), metric(metrics, "findings", "deadlock")) == (1, 1)
    for name in ("lock_wait_seconds_total", "lock_hold_seconds_total"):
        assert metric(metrics, name, "stock_lock") > 0


@pytest.mark.slow
def test_it_ends_quietly_when_its_reader_does(whoheld, shop):
    script = 'set -o pipefail; "$0" top --pid "$1" --interval 0.1 | head -n 1'
    result = whoheld.processes.run("bash", "-c", script, whoheld.binary, shop.pid)
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout.startswith("whoheld top ")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "--pid"),
        (["--pid=1", "--count=0"], 2, "above 0"),
        (["--pid=1", "--interval=0.01"], 2, "from 0.1 to 60"),
        (["--pid=1", "--window=61"], 2, "from 1 to 60"),
        (["--pid=2147483647"], 1, "no running process"),
    ],
)
def test_bad_requests_are_explained(whoheld, arguments, status, words):
    result = whoheld("top", *arguments)
    assert (result.status, result.stdout) == (status, "")
    assert words in result.stderr


class Top(Terminal):
    def __init__(self, whoheld, shop, prefix=""):
        super().__init__(whoheld, 120, 45)
        self.press("stty -g >modes; clear", "Enter")
        self.press(
            f"{prefix} {whoheld.binary} top --pid {shop.pid} --interval 0.3 -o saved", "Enter"
        )
        self.wait_for("^Event loops")
        shell = self.state("pane_pid")
        self.pid = int(Path(f"/proc/{shell}/task/{shell}/children").read_text())

    def assert_restored(self):
        """The shell gets the command only once top has stopped or ended."""
        wait_until(lambda: state_of(self.pid) in "TZ", "top to leave the terminal")
        check = f"modes-{next(self.whoheld.numbers)}"
        self.press(f'[ "$(stty -g)" = "$(cat modes)" ]; echo "{check} $?"', "Enter")
        assert self.wait_for(rf"{check} (\d)$")[1] == "0"
        assert [self.state(flag) for flag in ("alternate_on", "cursor_flag")] == ["0", "1"]


def test_the_screen_and_its_keys(whoheld, shop):
    top = Top(whoheld, shop)
    assert top.state("alternate_on") == "1"

    top.press("p")
    screen = top.wait_for(r"^PAUSED(.*\n)+\? help").string
    heading, wide = (re.search(f"^{name}.*", screen, re.M)[0] for name in ("Threads", "売り子"))
    assert width_of(wide.split("shop.py")[0]) == heading.index(" at") + 1, screen

    top.press("Tab", "Left")
    top.wait_for(r"^Threads▼.*\nMainThread .*\ncounter ")
    top.press("r")
    top.wait_for(r"^Threads▲.*\n売り子 .*\nright ")
    top.press("Down", "Enter")
    top.wait_for(
        rf"waits for left_lock, held by left.*\n +{line_of('crosses')} in cross\n +with sec"
    )
    top.press("Enter")

    # The last line is drawn last, and a line that did not fit would have pushed it away.
    for columns, rows in [(80, 24), (31, 7), (3, 1), (200, 60)]:
        top.resize(columns, rows)
        top.wait_for(rf"\APAUSED.*\n(.*\n){{{rows - 2}}}\? help" if rows > 1 else r"\APA…?$")
        if rows > 1:
            top.wait_for(r"^right\b")
        if columns == 80:
            top.wait_for(rf"^stock_lock .*counter +{line_of('holds the stock')}")
    assert top.screen().split("\n")[0] == screen.split("\n")[0]

    top.press("p", "w")
    saved = Path(top.wait_for("^Saved in (.*)")[1])
    assert saved == whoheld.directory / "saved-1"
    assert whoheld.report(saved)["findings"][0]["kind"] == "deadlock"

    top.press("C-z")
    top.assert_restored()
    top.press("fg", "Enter")
    top.wait_for("^Event loops")
    top.press("?")
    top.wait_for("Save the last minute")
    top.press("q")
    top.wait_for(f"a trace was saved in {saved}")
    top.assert_restored()
    assert not stores_of_top(top.pid)


@pytest.mark.parametrize(
    ("number", "prefix"),
    [
        (signal.SIGTERM, "LC_ALL=C"),
        pytest.param(signal.SIGSEGV, "ulimit -c 0; TERM=unheard-of", marks=pytest.mark.slow),
    ],
)
def test_a_signal_leaves_the_terminal_and_the_memory_as_they_were(whoheld, shop, number, prefix):
    top = Top(whoheld, shop, prefix)
    top.wait_for(r"^\?{6} " if prefix == "LC_ALL=C" else "^売り子")
    os.kill(top.pid, number)
    top.assert_restored()
    wait_until(lambda: not stores_of_top(top.pid), "its store to be removed")
