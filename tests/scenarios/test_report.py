"""What the text and JSON reports of a real program say."""

import os
import re
import shlex
import shutil
import time
import unicodedata

import pytest

from support.report import MS, matching, only
from support.whoheld import PROGRAMS, ROOT

SHOP = PROGRAMS / "report" / "shop.py"


def line_of(tag):
    lines = SHOP.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"tag: {tag}"))


def width(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


@pytest.fixture(scope="module")
def shop(module_whoheld, default_python, compile_c):
    return module_whoheld.run(default_python, SHOP, compile_c("report/vault.c"))


def test_the_sections_come_in_order_and_fit(whoheld, shop):
    text = whoheld("report", shop.trace).stdout
    assert re.search(r"^GIL: .*^Threads.*^Locks.*^Queues.*^Who blocked whom", text, re.M | re.S)
    assert text in shop.stderr
    assert max(map(width, text.splitlines())) <= 100
    assert "\x1b" not in text
    assert "\\x1b[31m追跡" in text


def test_pools_fold_unless_asked(whoheld, shop):
    def threads_table(*flags):
        text = whoheld("report", shop.trace, *flags).stdout
        return text[text.index("\nThreads") : text.index("\nLocks")]

    assert re.findall(r"clerk-\S+", threads_table()) == ["clerk-*"]
    assert len(set(re.findall(r"clerk-\d", threads_table("--unfold")))) == 4
    twins = matching(shop.report["threads"], name="twin")
    assert len({twin["tid"] for twin in twins}) == 2


@pytest.mark.parametrize(("no_color", "coloured"), [(None, True), ("1", False)])
def test_a_terminal_gets_colour(whoheld, shop, no_color, coloured):
    command = shlex.join([str(whoheld.binary), "report", str(shop.trace)])
    environment = {"TERM": "xterm", "NO_COLOR": no_color}
    result = whoheld.processes.run("script", "-qec", command, os.devnull, env=environment)
    assert "Threads" in result.stdout
    assert ("\x1b[" in result.stdout) == coloured


def test_locks_of_one_line_are_one_row(shop):
    rows = [lock for lock in shop.report["locks"] if lock["site"] and lock["site"]["own"]]
    lock = only([row for row in rows if row["site"]["line"] == line_of("account")])
    assert (lock["instances"], lock["acquisitions"]) == (50, 50)
    assert lock["site"]["source"].startswith("self.lock = threading.Lock()")


def test_blame_says_who_where_and_doing_what(shop):
    till = shop.report.lock(name="till")
    assert till is shop.report["locks"][0]
    rows = matching(shop.report["blocked_by"], name="till")
    assert sum(row["time_ns"] for row in rows) == till["wait_ns"] - till["unattributed_ns"] > 0
    assert all(row["holder"] != row["waiter"] for row in rows)
    assert rows[0]["acquired_at"]["line"] == line_of("till")
    assert "sleep" in {activity for row in rows for activity in row["holder_doing"]}
    assert till["holds"]["longest_ns"] >= till["holds"]["median_ns"] >= 9 * MS


def test_queues_have_items_depth_and_delay(shop):
    orders = shop.report.queue(name="orders")
    assert orders["puts"] == orders["gets"] == 24
    assert orders["capacity"] == orders["max_depth"] == 2
    assert orders["put_wait_ns"] > 0
    executor = shop.report.queue(kind="ThreadPoolExecutor")
    assert executor["capacity"] == 1
    assert executor["full_ns"] >= 80 * MS
    assert executor["stay_ns"] > 0
    assert only(shop.report["gc"])["count"] >= 1


def test_a_native_lock_has_its_symbol_and_library(shop):
    lock = shop.report.lock(name="vault (vault.so)")
    assert lock["acquisitions"] == 20
    frame = lock["site_stack"][0]
    assert frame["function"] == "Vault::hold(unsigned int)"
    assert frame["source"] == "pthread_mutex_lock(&vault);"
    assert frame["library"].endswith("/vault.so")


def test_files_that_changed_are_not_quoted(whoheld, default_python, compile_c, tmp_path):
    program = shutil.copy(SHOP, tmp_path)
    library = shutil.copy(compile_c("report/vault.c"), tmp_path)
    run = whoheld.run(default_python, program, library)
    assert run.report.lock(name="till")["site"]["source"] == "till = threading.Lock()"
    os.utime(program, (time.time() + 60,) * 2)
    rebuilt = ["cc", "-shared", "-fPIC", "-O2", PROGRAMS / "report" / "vault.c", "-o", library]
    assert whoheld.processes.run(*rebuilt).status == 0

    report = whoheld.report(run.trace)
    assert report.lock(name="till")["site"]["source"] is None
    lock = only([lock for lock in report["locks"] if "vault.so" in lock["name"]])
    assert lock["site_stack"][0]["function"].startswith("0x")


def test_every_json_field_is_documented(shop):
    def keys(value):
        if isinstance(value, dict):
            yield from value
        if isinstance(value, (dict, list)):
            for item in value.values() if isinstance(value, dict) else value:
                yield from keys(item)

    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "report.md").read_text()))
    assert set(keys({**shop.report, "findings": []})) - documented == set()


def test_a_failed_write_is_an_error(whoheld, shop):
    script = '"$0" report --json "$1" >/dev/full'
    result = whoheld.processes.run("sh", "-c", script, whoheld.binary, shop.trace)
    assert result.status == 1
    assert "cannot write the report: No space left" in result.stderr
