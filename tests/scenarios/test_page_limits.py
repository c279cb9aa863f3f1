"""The HTML page with hangs, odd text, long traces and readers of every kind."""

import itertools
import math
import os
import re
import shutil

import pytest

from support.whoheld import PROGRAMS, ROOT


def export(whoheld, trace, *flags):
    page = whoheld.directory / "a page é.html"
    result = whoheld("export", trace, *flags, "--format", "html", "-o", page)
    assert result.status == 0 and "\r" not in result.stderr, result.stderr
    return page


@pytest.fixture(scope="module")
def deadlock(module_whoheld, default_python):
    program = ROOT / "examples" / "deadlock.py"
    flags = ["--timeout", 2, "--html", "deadlock.html"]
    module_whoheld.run(default_python, program, flags=flags, status=124)
    return module_whoheld.directory / "deadlock.html"


def test_deadlock_is_drawn_as_its_cycle(browser, deadlock):
    page = browser.open(deadlock)
    assert sorted(page.each(".ring .who")) == ["pay-rent", "refund"]
    assert page.each(".ring summary code") == ["with first.lock:", "with second.lock:"] * 2
    assert page.arrows() >= 2
    assert page.faults() == []


def test_deadlock_in_a_pool_has_whole_names_and_its_bystanders(browser, whoheld, default_python):
    flags = ["--timeout", 2, "--html", "page.html"]
    run = whoheld.run(default_python, "page/philosophers.py", flags=flags, status=124)
    [finding] = run.report.findings("deadlock")
    ring = [edge["thread"] for edge in finding["edges"]]
    bystanders = {victim["thread"] for victim in finding["victims"]} - set(ring)
    assert len(ring) == 12 and len(bystanders) == 3

    page = browser.open(whoheld.directory / "page.html", size=(390, 800))
    assert page.each(".ring .who") == ring
    assert not any(page.each(".ring .who", "it.scrollWidth > it.clientWidth"))
    stuck = page.find("#evidence .parties").text
    assert all(f"{name}: " in stuck for name in bystanders) and "philosophers.py:20" in stuck
    assert set(page.each("#labels .marked bdi")) == {*ring, *bystanders}
    assert page.arrows() == 15
    assert page.faults() == []


def test_text_stays_text(browser, whoheld, default_python):
    folder = whoheld.directory / os.fsdecode(b'<b id="odd">\xff')
    folder.mkdir()
    program = shutil.copy(PROGRAMS / "page/odd_text.py", folder / "<i> 'é'.py")
    plain = ["</script><script>document.title = 1</script>", "\"'&amp; <!--", "Поток 线程 خيط 🧵"]
    run = whoheld.run(default_python, program, *plain, os.fsdecode(b"bad\xfe\x1b[31m"))
    page = browser.open(export(whoheld, run.trace, "--verbatim"))

    names = page.each("#labels .thread bdi")
    assert names[1:4] == plain and re.fullmatch(r"bad.+\\x1b\[31m", names[4])
    assert page.each("#thread-table bdi") == names
    line = next(line for line in program.read_text().splitlines() if "</script>" in line)
    assert line.strip() in page.each("#evidence .holder code")
    assert '<b id="odd">' in page.each("#evidence .own .place", "it.title")[0]
    assert page.each("img, #odd") == [] and len(page.each("script")) == 2
    assert page.driver.title.startswith("whoheld: ")
    assert page.faults() == []


# How linear RGB looks without one kind of cone: Machado, Oliveira and Fernandes, 2009.
VISIONS = {
    "typical": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "protanopia": ((0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)),
    "deuteranopia": ((0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)),
    "tritanopia": ((1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)),
}
RGB_TO_RELATIVE_XYZ = ((0.434, 0.376, 0.190), (0.213, 0.715, 0.072), (0.018, 0.109, 0.873))


def cielab(colour, vision):
    values = [int(part) / 255 for part in re.findall(r"\d+", colour)]
    values = [it / 12.92 if it <= 0.04045 else ((it + 0.055) / 1.055) ** 2.4 for it in values]
    for matrix in (VISIONS[vision], RGB_TO_RELATIVE_XYZ):
        values = [min(max(sum(a * b for a, b in zip(row, values)), 0), 1) for row in matrix]
    x, y, z = (it ** (1 / 3) if it > 0.008856 else 7.787 * it + 16 / 116 for it in values)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_follow_the_system_and_can_be_told_apart(browser, deadlock, scheme):
    def colours(selector):
        return browser.each(selector, "getComputedStyle(it).backgroundColor")

    def is_dark():
        return cielab(colours("body")[0], "typical")[0] < 50

    browser.open(deadlock, scheme)
    states = colours("#thread-legend .swatch")
    assert len(states) == 7
    for vision, (a, b) in itertools.product(VISIONS, itertools.combinations(states, 2)):
        assert math.dist(cielab(a, vision), cielab(b, vision)) > 15, (vision, a, b)
    assert is_dark() == (scheme == "dark")
    browser.click("#theme")
    assert is_dark() != (scheme == "dark")


@pytest.fixture(scope="module")
def long_trace(module_whoheld, compile_c):
    """200 threads and 400,000 made-up events: see programs/report/emitter.c."""
    emitter = compile_c("report/emitter.c", flags=(f"-I{ROOT}",))
    provider = module_whoheld.library.with_name("libwhoheld-probes.so")
    return module_whoheld.run_command(emitter, provider, 1, 500, 200, lossless=False)


def test_long_trace_says_what_was_merged_and_keeps_its_figures(browser, whoheld, long_trace):
    file = export(whoheld, long_trace.trace)
    assert file.stat().st_size < 15e6
    page = browser.open(file)
    merged = page.find("#merged").text
    assert re.search(r"[\d,]+ waits of 40.0 ms or less", merged) and "Each mix merges" in merged
    assert [int(row["Lock wait"]) for row in page.table("#thread-table")] == [
        thread["time_ns"]["lock_wait"] for thread in long_trace.report["threads"]
    ]
    assert page.blame().keys() == {("holder", "waiter-*")}

    worst = long_trace.report["findings"][0]["worst"]
    page.click("#finding-list button")
    page.drag(*page.point(worst["waiter"], worst["start_ns"] + worst["duration_ns"] / 2))
    assert "waited 40.0 ms for the_lock" in page.find("#choice").text
    assert page.faults() == []


@pytest.mark.parametrize("path", ["missing/page.html", ".", ""])
def test_run_refuses_a_page_that_it_cannot_write_before_it_starts(whoheld, default_python, path):
    result = whoheld("run", "--html", path, default_python, "-c", "print('ran')")
    assert (result.status, result.stdout) == (125, "") and "--html" in result.stderr


def test_page_of_a_program_with_nothing_to_show(browser, whoheld, default_python):
    flags = ["--html", "page.html", "--sample-rate", 0]
    run = whoheld.run_command(default_python, "-c", "exit(3)", flags=flags, status=3)
    assert "the page is page.html" in run.stderr
    page = browser.open(whoheld.directory / "page.html")
    assert page.find("#finding-list").text.startswith("None in what was checked")
    assert "not sampled" in page.find("#flame-boxes").text
    assert page.faults() == []
