"""The page's chains, requests, critical path and gains, and how it shows crowds and processes."""

import collections
import json
import re

import pytest

from support import made_up, recorded
from support.keys import ENTER
from support.report import MS, only


@pytest.fixture(autouse=True)
def no_faults(browser):
    yield
    assert browser.faults() == []


@pytest.fixture(scope="module")
def archived(module_whoheld):
    """The page of a recorded trace, which lies beside it."""

    def archived(name):
        page = module_whoheld.directory / f"{name}.html"
        if not page.exists():
            trace = recorded.unpack(name, module_whoheld.directory)
            assert module_whoheld("export", trace, "--format=html", "-o", page).status == 0
        return page

    return archived


def report_of(name):
    return json.loads((recorded.TRACES / "expected" / f"{name}.report.json").read_text())


def traced(whoheld, python, name):
    page = whoheld.directory / f"{name}.html"
    return page, whoheld.run(python, f"page/{name}.py", flags=["--html", page]).report


@pytest.fixture(scope="module")
def factory(module_whoheld, default_python):
    return traced(module_whoheld, default_python, "factory")


@pytest.fixture(scope="module")
def two_processes(module_whoheld, default_python):
    return traced(module_whoheld, default_python, "two_processes")


def finding_for(report, name):
    """The selector of its button, and the middle of its worst incident."""
    names = [finding["resource"] and finding["resource"]["name"] for finding in report["findings"]]
    worst = report["findings"][names.index(name)]["worst"]
    selector = f"#finding-list li:nth-child({names.index(name) + 1}) button"
    return selector, worst["start_ns"] + worst["duration_ns"] / 2


def marked_in_sight(page):
    """The lanes that are marked, and that nothing hides."""
    in_sight = """{
        const { x, top, bottom } = it.getBoundingClientRect();
        const shows = (y) => it.contains(document.elementFromPoint(x + 5, y));
        return shows(top + 2) && shows(bottom - 2) && it.firstChild.textContent;
    }"""
    return [name for name in page.each("#labels .marked", in_sight) if name]


def test_a_chain_leads_across_tasks_and_processes(browser, two_processes):
    page = browser.open(two_processes[0])
    button, during = finding_for(two_processes[1], "index_lock")
    page.click(button)
    chain = ["search", "index", "asyncio_0", "archiver"]
    assert page.each(".chain .who bdi") == marked_in_sight(page) == chain
    parent, child = (f"process {it['pid']}" for it in two_processes[1]["processes"])
    task = "task on MainThread"
    assert page.each(".chain .tag") == [task, parent, task, parent, parent, child]
    assert "was sleeping at two_processes.py:15" in page.find(".chain .culprit").text
    assert page.arrows() == 3

    page.drag(*page.point("search", during))
    for holder in chain[1:]:
        assert page.each("#choice .holder h3 bdi") == [holder]
        if holder != "archiver":
            page.click("#choice button")


def test_a_chain_begins_with_the_victims_behind_the_first(browser, archived):
    page = browser.open(archived("locks"))
    assert page.each(".chain .who bdi") == ["client_a", "middle", "syncer"]


def test_a_lock_names_its_waiter_in_another_process(browser, two_processes):
    page = browser.open(two_processes[0])
    parent, child = (it["pid"] for it in two_processes[1]["processes"])
    waiter = f"asyncio_0 of process {parent}"
    button, during = finding_for(two_processes[1], "archive_lock")
    page.click(button)
    tip = page.tip("archive_lock", during)
    assert re.search(rf"^archiver held archive_lock .*\n.*\n{waiter} waited \d+ ms for it", tip)
    rows = page.each("#lock-table tbody tr")
    assert any(
        row.startswith("archive_lock") and str(child) in row and waiter in row for row in rows
    )
    assert page.blame()[f"archiver of process {child}", waiter] > 500 * MS


def test_a_request_has_the_story_that_the_command_tells(browser, archived, module_whoheld):
    page = browser.open(archived("requests"))
    trace = module_whoheld.directory / "requests"
    told = json.loads(module_whoheld("requests", trace, "--json", "--slowest=200").stdout)
    rows = page.table("#request-table")
    assert {row["Request"]: int(row["p99"]) for row in rows} == {
        name["name"]: name["p99_ns"] for name in told["names"]
    }
    request, part = next(
        (it, it["parts"][0]) for it in told["requests"] if it["parts"][0]["state"] == "lock_wait"
    )
    page.click(f"#request-table button[value='{request['name']}']")
    assert page.each("#request-table [aria-pressed=true]") == [request["name"]]
    assert page.each("#story li[data-value]", "+it.dataset.value") == [
        it["time_ns"] for it in request["parts"]
    ]
    assert f"waiting for {part['resource']['name']}, which" in page.find("#story summary").text

    page.click("#story button")
    start, end = page.time_range()
    assert start <= request["start_ns"] < end <= start + 3 * request["duration_ns"]
    actors = {it["task"] or it["thread"] for it in (request, part["culprits"][0])}
    assert actors <= set(marked_in_sight(page)) and page.arrows() >= 1


def test_the_critical_path_has_its_parts_and_its_threads(browser, archived):
    path = report_of("queues")["critical_path"]
    page = browser.open(archived("queues"))
    assert page.each("#path .parts > li", "+it.dataset.value") == [
        part["time_ns"] for part in path["parts"]
    ]
    chief = path["parts"][0]["threads"][0]["thread"]
    assert page.find("#path summary").text.startswith(f"{chief}, blocked at queue_backpressure.py:")
    page.click("#path button")
    assert {"Critical path", "MainThread", chief} <= set(marked_in_sight(page))
    worst = report_of("queues")["findings"][0]["worst"]
    assert f"ran through {chief} for" in page.tip("Critical path", worst["start_ns"])


def test_a_finding_shows_its_predicted_gain(browser, archived):
    prediction = report_of("queues")["findings"][0]["prediction"]
    page = browser.open(archived("queues"))
    assert page.each(".gain i", "+it.dataset.value") == [
        prediction[key] for key in ("recorded_ns", "predicted_ns", "high_ns")
    ]
    assert prediction["change"] in page.find(".gain").text
    gain = 1 - prediction["predicted_ns"] / prediction["recorded_ns"]
    assert f"Predicted gain: {gain:.0%} of the run" in page.find("#finding-list button").text
    page.click("#finding-list li:nth-child(2) button")
    assert page.each(".gain") == []


@pytest.mark.parametrize("by", ["mouse", "keyboard"])
def test_in_a_crowd_a_finding_brings_its_wait_and_holder_into_view(browser, factory, by):
    page = browser.open(factory[0], size=(1366, 650))
    button, _ = finding_for(factory[1], "ledger")
    page.click("#labels button")
    page.point("worker-40", 0)
    assert marked_in_sight(page) == []
    if by == "mouse":
        page.click(button)
    else:
        page.find(button).send_keys(ENTER)
        page.settle()
    assert marked_in_sight(page) == ["ledger", "worker-25", "worker-60"] and page.arrows() == 1
    page.press(ENTER)
    assert {"worker-25", "worker-60"} <= set(marked_in_sight(page)) and page.arrows() == 1
    assert "worker-60 held ledger" in page.find("#choice").text


def test_blame_for_the_gil_is_apart_and_a_pool_unfolds(browser, factory):
    page = browser.open(factory[0])
    for choice, of_gil in (("For locks", False), ("For the GIL", True)):
        expected = collections.Counter()
        for row in factory[1]["blocked_by"]:
            if (row["kind"] == "gil") == of_gil:
                expected[row["holder"], row["waiter"] or "(others)"] += row["time_ns"]
        page.choose("#blame", choice)
        assert ("worker-*", "worker-*") in page.blame()
        assert sum(page.blame().values()) == expected.total()

    page.click("#matrices button")
    assert page.blame()["worker-10", "worker-11"] == expected["worker-10", "worker-11"] > 0
    assert sum(page.each(".matrix [data-value]", "+it.dataset.value")) == expected.total()


def test_an_executor_has_its_workers_apart_from_its_backlog(browser, factory):
    page = browser.open(factory[0])
    row = only(page.table("#executor-table"), Executor="packers")
    packers = factory[1].queue(name="packers")
    assert (row["Workers"], int(row["All busy for"])) == ("2", packers["full_ns"])
    assert int(row["Longest backlog"]) >= 50 and "Capacity" not in row
    assert page.each("#labels .depth small") == [f"backlog up to {row['Longest backlog']}"]
    during = factory[1].thread("packer_0")["end_ns"] - 125 * MS
    assert "With 2 workers, none was free for" in page.tip("all 2 workers busy", during)


class BriefHolds(made_up.Process):
    """In the second 100 ms, waiter-0 waits for 58. Of the holds, only one of 100 µs is recorded."""

    def body(self, now, born, before, full):
        is_busy = now - born == 200 * MS
        held = {1: 42 * MS, 3: 14 * MS}
        yield self.event("thread_totals", now, 2, born, now, is_busy * 58 * MS, 0, 0)
        for thread, held_ns in held.items():
            yield self.event("thread_totals", now, thread, born, now, 0, 0, now - born)
            if is_busy:
                yield self.event("usage", now, thread, 1, 0, 2000, 0, 0, held_ns)
                yield self.event("blame", now, 1, thread, 2, 2, 2000, held_ns)
        if is_busy:
            yield self.event("usage", now, 2, 1, 0, 1, 1, 58 * MS, 0)
            yield self.event("wait", now, 2, 1, 1, made_up.LOCK_WAIT, before + 20 * MS, 58 * MS, 2)
            yield self.event("hold", now, 3, 1, 1, before + 30 * MS, MS // 10, 2)


def test_a_wait_of_many_short_holds_shows_its_holders_by_share(browser, whoheld, tmp_path):
    trace = made_up.write(tmp_path / "trace", BriefHolds(1, [0, 100, 200]))
    whoheld("export", trace, "--format=html", "-o", tmp_path / "page.html")
    page = browser.open(tmp_path / "page.html")
    assert "Held by holder ~75%, waiter-1 ~25%." in page.tip("waiter-0", 150 * MS)
    page.drag(*page.point("waiter-0", 150 * MS))
    assert page.each("#choice .share") == ["~75%", "~25%"]
    assert [it.split()[0] for it in page.each("#choice .line")] == ["holder", "waiter-1"]
    assert page.arrows() == 2


@pytest.mark.parametrize("name", ["deadlocks", "queues", "requests", "tasks"])
def test_a_narrow_window_has_all_of_it_with_no_sideways_scroll(browser, archived, name):
    page = browser.open(archived(name))
    boxes = "html, .scrolls, .card, .choices, .choices button, .ladder, .frames, .parties > div"
    too_wide = "it.scrollWidth > it.clientWidth + 1 && (it.id || it.className || it.tagName)"
    font_size = "Number.parseFloat(getComputedStyle(it).fontSize)"
    in_window = "it.offsetWidth > 0 && it.offsetLeft + it.offsetWidth <= innerWidth"
    for width in (800, 390):
        page.resize(width, 800)
        assert set(page.each(boxes, too_wide)) == {False}
        assert min(page.each("section:not([hidden]) .card", "it.offsetWidth")) >= 280
        assert min(page.each("main :is(bdi, span, code, summary)", font_size)) >= 11
        assert page.each("nav a", in_window) == [True] * len(page.each("section:not([hidden])"))
