"""whoheld top --prometheus, checked by promtool and scraped by a real Prometheus."""

import json
import os
import re
import signal
import socket
import urllib.error
import urllib.parse
import urllib.request
from types import SimpleNamespace

import pytest

from support.live import Shop, line_of, metric, parse_metrics, prometheus_program
from support.processes import wait_until
from support.report import assert_close

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def check_with_promtool(whoheld, page):
    result = whoheld.processes.run(prometheus_program("promtool"), "check", "metrics", stdin=page)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")


@pytest.fixture(scope="module")
def story(module_whoheld, default_python):
    """A file of metrics while a shop has two long waits, many locks, a deadlock and a stop."""
    whoheld = module_whoheld
    shop = Shop(whoheld, default_python, env=whoheld.preload)
    file = whoheld.directory / "metrics" / "shop.prom"
    file.parent.mkdir()
    flags = ["--prometheus", file, "--interval=0.2", "--window=1"]
    top = whoheld.start("top", "--pid", shop.pid, *flags)
    pages = {}

    def wait_for(value, *series):
        def read():
            with file.open() as stream:
                page = stream.read()
                pages[page] = os.fstat(stream.fileno()).st_ino
            return metric(parse_metrics(page), *series) == value and page

        return wait_until(read, f"{series} to be {value}")

    wait_until(file.exists, "the first page")
    story = SimpleNamespace(quiet=wait_for(1, "up"))
    shop.order("long_wait")
    shop.order("long_wait")
    wait_for(2, "lock_waits_total", "till_lock")
    shop.order("deadlock")
    wait_for(1, "findings", "deadlock")
    shop.order("many")
    story.crowded = wait_for(1, "lock_waiters", "left_lock")
    os.kill(shop.pid, signal.SIGSTOP)
    story.stopped = wait_for(0, "up")
    os.kill(shop.pid, signal.SIGCONT)
    wait_for(1, "up")
    story.truth = json.loads(shop.finish().stdout.splitlines()[-1])
    story.result = top.wait()
    story.last = wait_for(0, "up")
    story.pages, story.file = pages, file
    return story


def test_counters_add_up_to_what_the_program_measured(story):
    last = parse_metrics(story.last)
    waited = metric(last, "lock_wait_seconds_total", "till_lock")
    assert_close(waited * 1e9, story.truth["waited"] * 1e9)
    assert metric(last, "lock_hold_seconds_total", "till_lock") >= 1.6
    assert metric(last, "lock_waits_total", "till_lock") == 2


def test_counters_never_go_down_or_away(story):
    pages = [parse_metrics(page) for page in story.pages]
    assert len(pages) > 5
    for before, after in zip(pages, pages[1:]):
        counters = [series for series in before if "_total" in series]
        assert [series for series in counters if after.get(series, -1) < before[series]] == []


def test_findings_are_current(story):
    assert metric(parse_metrics(story.quiet), "findings", "deadlock") == 0
    assert f'kind="deadlock",resource="",at="{line_of("crosses")}"' in story.crowded


def test_a_silent_program_gets_no_all_clear(story):
    stopped = parse_metrics(story.stopped)
    assert metric(stopped, "findings", "deadlock") is None
    assert metric(stopped, "lock_waits_total", "till_lock") == 2


def test_labels_are_bounded(story):
    locks = re.findall(r'^whoheld_lock_waits_total{lock="(.*?)"', story.last, re.MULTILINE)
    assert len(locks) == 101
    assert "(others)" in locks


def test_the_file_is_replaced_whole(module_whoheld, story):
    assert (story.result.status, story.result.stdout) == (0, "")
    assert "has ended" in story.result.stderr
    assert len(set(story.pages.values())) > 1
    assert list(story.file.parent.iterdir()) == [story.file]
    assert all(re.search(r"timestamp_seconds [\d.]+\n\Z", page) for page in story.pages)
    for page in (story.crowded, story.last):
        check_with_promtool(module_whoheld, page)


def fetch(url):
    with DIRECT.open(url, timeout=30) as response:
        return response.read().decode()


def start_prometheus(whoheld, target):
    """Gives a function that answers a query."""
    job = {"job_name": "shop", "static_configs": [{"targets": [target]}]}
    settings = whoheld.directory / "prometheus.yml"
    settings.write_text(
        json.dumps({"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]})
    )
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    server = whoheld.processes.start(
        prometheus_program("prometheus"),
        f"--config.file={settings}",
        f"--storage.tsdb.path={whoheld.directory / 'database'}",
        f"--web.listen-address={address}",
        "--scrape.discovery-reload-interval=100ms",
    )
    wait_until(lambda: "ready to receive" in server.stderr, "Prometheus to start")

    def query(text):
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': text})}"
        return json.loads(fetch(url))["data"]["result"]

    return query


@pytest.fixture
def server(whoheld, default_python):
    """Of a busy shop."""
    shop = Shop(whoheld, default_python, busy=True, env=whoheld.preload)
    top = whoheld.start("top", "--pid", shop.pid, "--prometheus=:0", "--interval=0.3")
    said = wait_until(lambda: re.search(r"http://(.*:(\d+))/metrics", top.stderr), "the address")
    return SimpleNamespace(shop=shop, top=top, url=said[0], target=said[1], port=int(said[2]))


def test_the_server_is_on_the_loopback_for_as_long_as_top_runs(whoheld, server):
    assert server.target.startswith("127.0.0.1:")
    # A client that says nothing keeps nobody else waiting.
    with socket.create_connection(("127.0.0.1", server.port)):
        page = fetch(server.url)
    check_with_promtool(whoheld, page)
    metrics = parse_metrics(page)
    assert metric(metrics, "queue_depth", "packers") == 3
    assert metric(metrics, "busy_workers", "packers") == 2
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(f"http://{server.target}/other")
    second = whoheld("top", "--pid", server.shop.pid, "--prometheus", server.target)
    assert second.status == 1
    assert "in use" in second.stderr

    server.top.popen.terminate()
    assert server.top.wait().status == 0
    with pytest.raises(urllib.error.URLError, match="refused"):
        fetch(server.url)


@pytest.mark.slow  # Prometheus takes 5 s to find its first target
def test_a_real_prometheus_scrapes_it(whoheld, server):
    query = start_prometheus(whoheld, server.target)
    rate = 'rate(whoheld_lock_wait_seconds_total{lock="stock_lock"}[1m]) > 0'
    wait_until(lambda: query(rate), "the wait to grow")
    (lag,) = wait_until(lambda: query("whoheld_loop_lag_seconds >= 0.15"), "the loop's lag")
    assert lag["metric"]["thread"] == r'loop "1" \ \n\x1b[2J'


@pytest.mark.parametrize(
    ("place", "words"),
    [("missing/shop.prom", "No such file"), (".", "not a regular file"), (":65536", "at most")],
)
def test_a_bad_place_is_refused_at_once(whoheld, place, words):
    result = whoheld("top", "--pid", os.getpid(), "--prometheus", place)
    assert result.status == 1
    assert words in result.stderr
