"""The HTML page in Chromium: its figures, and what a reader can do with it."""

import collections
import html
import json
import re

import pytest

from support import made_up
from support.keys import DOWN, ENTER, ESCAPE, LEFT, RIGHT
from support.report import MS, STATES, only

STATE_TITLES = ("GIL held", "GIL wait", "Lock wait", "Queue wait", "Sync wait")
STATE_TITLES += ("~CPU, no GIL", "~Blocked")


@pytest.fixture(scope="module")
def bakery(module_whoheld, default_python):
    return module_whoheld.run(default_python, "page/bakery.py", flags=["--html", "bakery.html"])


@pytest.fixture
def page(browser, bakery, module_whoheld):
    yield browser.open(module_whoheld.directory / "bakery.html")
    assert browser.faults() == []


@pytest.fixture
def oven_wait(bakery):
    """Its start, middle and end."""
    worst = bakery.report.findings("lock_contention")[0]["worst"]
    return [worst["start_ns"] + worst["duration_ns"] * part for part in (0, 0.5, 1)]


def test_findings_and_tables_have_the_figures_of_the_report(page, bakery):
    report = bakery.report
    assert page.each(".summary") == [finding["summary"] for finding in report["findings"]]

    threads = page.table("#thread-table")
    assert [row["Thread"] for row in threads] == [thread["name"] for thread in report["threads"]]
    for row, thread in zip(threads, report["threads"]):
        assert [int(row[it]) for it in STATE_TITLES] == [thread["time_ns"][it] for it in STATES]

    fields = {"Taken": "acquisitions", "Held": "held_ns", "Waited": "wait_ns", "Lock": "name"}
    assert [[row[title] for title in fields] for row in page.table("#lock-table")] == [
        ["" if lock[key] is None else str(lock[key]) for key in fields.values()]
        for lock in report["locks"]
    ]
    row, trays = only(page.table("#queue-table"), Queue="trays"), report.queue(name="trays")
    assert (row["Deepest"], int(row["Waited to put"])) == ("3", trays["put_wait_ns"])
    bars = page.each("#queue-table td:last-child rect", "+it.dataset.count")
    assert sum(bars) == trays["put_waits"]["count"] > 0


def test_figures_are_worded_as_in_the_text_report(page, bakery):
    cells = page.each("#thread-table tr:nth-child(3) td")[2:]
    row = re.search(r"^  customer  .*$", bakery.stderr, re.MULTILINE)[0]
    assert [cell.replace("0", "-") if cell == "0" else cell for cell in cells] == re.split(
        r"  +", row.strip()
    )[1:]


def test_matrix_has_who_blocked_whom(page, bakery):
    expected = collections.Counter()
    for row in bakery.report["blocked_by"]:
        expected[row["holder"], row["waiter"]] += row["time_ns"]
    shown = collections.Counter(page.blame())
    assert shown["baker", "customer"] > 0
    page.choose("#blame", "For the GIL")
    assert shown + collections.Counter(page.blame()) == +expected


def test_columns_sort_both_ways(page):
    for descending in (True, False):
        page.click("#lock-table th:nth-child(3) button")
        held = [int(row["Held"]) for row in page.table("#lock-table") if row["Held"]]
        assert len(set(held)) > 1 and held == sorted(held, reverse=descending)


def test_choosing_a_finding_zooms_to_it_and_shows_both_stacks(page, bakery, oven_wait):
    assert page.time_range() == (0, bakery.report["duration_ns"])
    page.click("[data-kind=lock_contention]")
    start, end = page.time_range()
    assert start <= oven_wait[0] and oven_wait[2] <= end < bakery.report["duration_ns"]
    holder, waiter = page.find("#evidence .holder"), page.find("#evidence .waiter")
    assert "baker" in holder.text and "\ntime.sleep(0.4)\n" in holder.text
    assert "customer" in waiter.text and 'whoheld.span("…"), oven:' in waiter.text
    assert holder.rect["y"] == waiter.rect["y"] and holder.rect["x"] < waiter.rect["x"]


def test_mouse_hovers_chooses_zooms_and_pans(page, oven_wait):
    page.drag(*page.point("baker", oven_wait[1]))
    assert page.arrows() == 0
    x, y = page.point("customer", oven_wait[1])
    page.mouse("Moved", x, y)
    assert re.match(r"customer waited .* for oven\nbakery.py:\d+ in order", page.find("#tip").text)
    page.drag(x, y)
    assert page.arrows() == 1
    assert "baker held oven" in page.find("#choice .holder").text

    _, whole = page.time_range()
    page.mouse("Wheel", x, y, deltaX=0, deltaY=-100, modifiers=2)
    start, end = page.time_range()
    assert end - start < whole and page.point("customer", oven_wait[1])[0] == pytest.approx(
        x, abs=2
    )
    page.drag(x, y, pixels=-50)
    assert page.point("customer", oven_wait[1])[0] == pytest.approx(x - 50, abs=2)


def choose_by_keys(page, lane, tip):
    page.press(*DOWN * (page.each("#labels > :not(.heading) bdi").index(lane) + 1))
    for _ in range(50):
        page.press("n")
        if re.search(tip, page.find("#tip").text):
            break
    page.press(ENTER)


def test_wait_with_no_holder_leads_to_its_waker(page):
    choose_by_keys(page, "stacker", r"waited \d\d+\.?\d* ms in put")
    assert page.arrows() == 1
    waker = page.find("#choice .holder").text
    assert waker.startswith("seller woke it") and "sellbakery.py:34" in waker


def test_choosing_a_state_shows_its_sampled_stack(page, oven_wait):
    page.drag(*page.point("baker", oven_wait[1]))
    assert "Sampled at bakery.py:17 in bake" in page.find("#choice").text


def test_keyboard_does_the_same(page):
    whole = page.time_range()
    page.press("+", "+")
    start, end = page.time_range()
    assert end - start < whole[1] / 2
    page.press(RIGHT)
    assert page.time_range()[0] > start
    page.press(LEFT)
    assert page.time_range() == pytest.approx((start, end))
    page.press("0")
    assert page.time_range() == whole

    choose_by_keys(page, "customer", "for oven")
    assert "baker held oven" in page.find("#choice").text
    assert page.each("#choice", "it.getBoundingClientRect().bottom <= innerHeight") == [True]


def test_lanes_for_the_gil_locks_queues_spans_and_collections(page, bakery, oven_wait):
    page.press(ESCAPE)
    assert page.tip("oven", oven_wait[1]).startswith("baker held oven")
    assert page.tip("customer", oven_wait[1], down=22).startswith("order took")
    stacker = bakery.report.thread("stacker")
    assert "up to 3 deep" in page.tip("trays", (stacker["start_ns"] + stacker["end_ns"]) / 2)
    pause = bakery.report["gc"][0]["worst"][0]
    during = pause["start_ns"] + pause["duration_ns"] / 2
    assert "MainThread collected generation" in page.tip("MainThread", during, down=-7)
    assert page.tip("GIL", during).startswith("MainThread held GIL")


def test_lanes_are_painted_in_their_states_and_totals_as_a_mix(page, bakery, oven_wait):
    def pixels(lane, start_ns, end_ns):
        (left, y), (right, _) = page.point(lane, start_ns), page.point(lane, end_ns)
        data = page.evaluate(
            """const [canvas, left, right, y] = arguments, box = canvas.getBoundingClientRect();
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            return [...copy.getImageData(left - box.x, y - 6 - box.y, right - left, 1).data];""",
            *(page.find("#canvas"), left, right, y),
        )
        return collections.Counter(
            f"#{bytes(data[i : i + 4]).hex()}" for i in range(0, len(data), 4)
        )

    [ink] = page.each("body", "getComputedStyle(it).getPropertyValue('--lock_wait')")
    assert pixels("customer", *oven_wait[1:]).most_common(1)[0][0] == ink + "ff"
    fidget = bakery.report.thread("fidget")
    stripes = pixels("fidget", fidget["start_ns"], fidget["end_ns"])
    assert any(colour[-2:] not in ("ff", "00") for colour in stripes)


def test_flame_graph_switches_searches_and_zooms(page, bakery, module_whoheld):
    def boxes(selector="button"):
        pairs = page.each(f"#flame-boxes {selector}", "[it.firstChild.innerText, it.dataset.value]")
        return {name: int(value) for name, value in pairs}

    assert {"bake", "order", "sell"} <= boxes().keys()
    page.find("#flame-search").send_keys("STACK_tr")
    assert boxes(".match").keys() == {"stack_trays"}
    page.click("#flame-boxes .match")
    assert "stack_trays" in boxes() and "bake" not in boxes()

    page.choose("#flame-measure", "Lock wait")
    assert "order" in boxes() and "bake" not in boxes()
    page.choose("#flame-measure", "Wait caused")
    assert "bake" in boxes() and "order" not in boxes()
    page.choose("#flame-thread", "baker")
    assert "sell" not in boxes()
    arguments = ("functions", bakery.trace, "--caused", "--thread", "baker", "--json")
    functions = json.loads(module_whoheld(*arguments).stdout)["functions"]
    assert boxes()["bake"] == only(functions, function="bake")["cumulative_ns"]


def test_flame_search_counts_what_is_shown_and_finds_a_line(page):
    def search(text):
        page.find("#flame-search").clear()
        page.find("#flame-search").send_keys(text)

    def matches():
        names = page.each("#flame-boxes .match bdi")
        assert int(page.find("#flame-matches").text.split()[0]) == len(names)
        return names

    search("bakery.py")
    everywhere = matches()
    assert {"bake", "sell"} < set(everywhere)
    page.click(f"#flame-boxes .match:nth-child({page.each('#flame-boxes bdi').index('bake') + 1})")
    assert matches() == ["bake"] and "outside this zoom" in page.find("#flame-hidden").text
    page.driver.switch_to.active_element.send_keys(ESCAPE)
    assert matches() == everywhere
    search("bakery.py:17")
    assert matches() == ["bake"]
    search("bakery.py:1")
    assert "bake" not in matches()


def test_a_bounded_queue_shows_its_capacity_and_when_it_was_full(page, bakery):
    trays, stacker = bakery.report.queue(name="trays"), bakery.report.thread("stacker")
    assert page.each("#labels .depth small") == ["capacity 3, depth up to 3"]
    assert int(only(page.table("#queue-table"), Queue="trays")["Full for"]) == trays["full_ns"] > 0
    during = (stacker["start_ns"] + stacker["end_ns"]) / 2
    assert re.search(r"at its capacity of 3 for [\d.]+ ms of these", page.tip("full", during))


def view_of(page):
    """What the reader sees, and what the controls say."""
    return page.evaluate("""
        const each = (selector, read) => [...document.querySelectorAll(selector)].map(read);
        const { start, end } = document.getElementById("canvas").dataset;
        return {
            range: [start, end].map((it) => Math.round(it)),
            pressed: each("#finding-list button", (it) => it.ariaPressed),
            texts: each("#evidence, .marked, #choice, table", (it) => it.textContent),
            sorted: each("[aria-sort]", (it) => it.textContent + it.ariaSort),
            boxes: each("#flame-boxes button", (it) => it.className + it.textContent),
            controls: each("select, input", (it) => it.value),
        };
    """)


def test_the_address_keeps_the_view_and_back_undoes_each_step(page, module_whoheld):
    steps = [
        lambda: page.click("#finding-list li:last-child button"),
        lambda: page.press("+"),
        lambda: page.press(ENTER),
        lambda: page.click("#thread-table th:nth-child(3) button"),
        lambda: page.choose("#blame", "For the GIL"),
        lambda: page.choose("#flame-measure", "Blocked"),
        lambda: page.click("#flame-boxes button:last-child"),
        lambda: page.find("#flame-search").send_keys("k"),
    ]
    views = [view_of(page)]
    for step in steps:
        step()
        page.settle()
        views.append(view_of(page))
        assert views[-1] != views[-2]
    address = page.driver.current_url
    page.driver.get("about:blank")
    for view in reversed(views):
        page.driver.back()
        page.settle()
        assert view_of(page) == view

    page.open(module_whoheld.directory / "bakery.html", view=address.partition("#")[2])
    assert view_of(page) == views[-1]
    assert page.each("#flame", "it.getBoundingClientRect().top < innerHeight") == [True]


def test_an_address_that_makes_no_sense_gives_the_first_view(page, module_whoheld):
    first = view_of(page)
    keys = ["finding", "range", "item", "thread", "measure", "box", "thread-table", "route", "at"]
    for value in ("99999", "-x"):
        view = "&".join(f"{key}={value}" for key in keys)
        page.open(module_whoheld.directory / "bakery.html", view=view)
        assert view_of(page) == first and page.faults() == []


def test_it_works_in_a_sandboxed_frame(browser, bakery, module_whoheld, tmp_path):
    text = html.escape((module_whoheld.directory / "bakery.html").read_text())
    frame = f'<iframe sandbox="allow-scripts" width="1200" height="700" srcdoc="{text}"></iframe>'
    (tmp_path / "notebook.html").write_text(f'<!doctype html><meta charset="utf-8">{frame}')
    page = browser.open(tmp_path / "notebook.html")
    page.driver.switch_to.frame(0)
    try:
        page.click("[data-kind=lock_contention]")
        assert page.time_range()[1] < bakery.report["duration_ns"] and page.arrows() == 1
        page.click("nav a:last-child")
        assert page.each("#flame", "it.getBoundingClientRect().top < innerHeight") == [True]
        page.choose("#flame-thread", "baker")
        assert page.each("#flame-boxes bdi")[0] == "baker"
    finally:
        page.driver.switch_to.default_content()
    assert page.faults() == [] and page.driver.current_url == page.address


def test_the_page_says_which_window_it_shows(whoheld, browser, tmp_path):
    trace = made_up.write(tmp_path / "trace", made_up.Process(1, range(0, 20_001, 100)))
    path = tmp_path / "page.html"
    whoheld("export", trace, "--format=html", "-o", path, "--from=12", "--to=17")
    page = browser.open(path)
    assert page.each("#window")[0].startswith("Window: from 12 s to 17 s of the recording")
    assert only(page.table("#lock-table"), Lock="the_lock")["Waited"] == str(4000 * MS)
    assert page.faults() == []
