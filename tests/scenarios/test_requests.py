"""Requests: how they are found and named, and what each one's time went on."""

import json
import re
import subprocess
import time

import pytest

from support.processes import wait_until
from support.report import MS, only
from support.requests import Requests
from support.whoheld import PROGRAMS

FOLDER = PROGRAMS / "requests"
GUNICORN = "gunicorn --bind 127.0.0.1:0 --threads 2"
SERVERS = {
    "flask_gunicorn": (f"{GUNICORN} flask_shop", "<int:number>", "<name>"),
    "flask_waitress": (
        "waitress --listen 127.0.0.1:0 --threads 2 flask_shop:application",
        "<int:number>",
        "<name>",
    ),
    "django_gunicorn": (f"{GUNICORN} django_shop", "<int:number>", "<name>"),
    "fastapi_uvicorn": ("uvicorn --port 0 fastapi_shop:application", "{number}", "{name}"),
}


def line_of(program, mark):
    lines = (FOLDER / program).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))


def own_line(party):
    return next(frame["line"] for frame in party["stack"] if "/programs/" in frame["file"])


def assert_held_up(part, lock, request, line):
    assert part["state"] == "lock_wait"
    assert lock in part["resource"]["name"]
    assert (part["culprits"][0]["request"], own_line(part["culprits"][0])) == (request, line)


def assert_took(request, measured_ns, tick_lag_ns=0):
    """The kernel dates data by its last tick, which can be long past in a virtual machine."""
    error_ns = request["duration_ns"] - measured_ns
    slack_ns = max(measured_ns / 10, 5 * MS)
    assert -slack_ns <= error_ns <= max(slack_ns, tick_lag_ns + 5 * MS)


def events_of(trace):
    return subprocess.check_output(["babeltrace2", trace], text=True)


@pytest.fixture(scope="module")
def protocols(module_whoheld, python):
    run = module_whoheld.run(python, "requests/protocols.py", flags=["--requests"])
    return run, Requests(module_whoheld, run.trace)


def test_each_call_counts_once_under_a_bounded_name(protocols):
    run, requests = protocols
    counts = requests.counts()
    people = {name: counts.pop(name) for name in list(counts) if name.startswith("GET /people/")}
    assert len(people) == 17 and people["GET /people/*"] == 24
    once = ["GET /files/*/x", "GET /reset/*", "GET /body", "GET /stream", "GET /fail", "GET /audit"]
    once += ["GET /post", "post_entry", "PUT /refund", "PUT /charge", "nightly"]
    assert counts == {"GET /": 70, "GET /orders/{id}": 300, "resize": 3, **dict.fromkeys(once, 1)}
    assert run.truth["frames"] == ["<module>", "serve", "plain"]


def test_a_request_lasts_until_its_body_is_sent(protocols):
    run, requests = protocols
    for name in ("GET /body", "GET /stream", "GET /post", "PUT /refund", "PUT /charge"):
        assert_took(requests.slowest(name), run.truth[name])


def test_a_request_is_followed_into_an_executor(protocols):
    run, requests = protocols
    part = requests.slowest("GET /post")["parts"][0]
    assert_held_up(part, "ledger_lock", "GET /audit", line_of("protocols.py", "HOLD"))
    finding = only(run.report["findings"], resource=part["resource"])
    assert finding["culprits"][0]["request"] == "GET /audit"
    assert finding["victims"][0]["request"] == "GET /post"


def test_a_request_is_followed_into_a_task(protocols):
    run, requests = protocols
    part = requests.slowest("PUT /charge")["parts"][0]
    assert_held_up(part, "", "PUT /refund", line_of("protocols.py", "AWAIT"))
    finding = only(run.report["findings"], resource=part["resource"])
    assert finding["culprits"][0]["request"] == "PUT /refund"
    assert finding["victims"][0]["request"] == "PUT /charge"


def test_a_job_includes_its_time_in_the_queue(protocols):
    part = protocols[1].slowest("resize")["parts"][0]
    assert (part["state"], part["queued"]) == ("queue_wait", True)
    assert part["resource"]["kind"] == "ThreadPoolExecutor"
    assert part["culprits"][0]["request"] == "resize"


@pytest.mark.parametrize("server", SERVERS)
def test_a_real_server(whoheld, default_python, server):
    command, number, name = SERVERS[server]
    item, user, trace = f"GET /items/{number}", f"GET /users/{name}", whoheld.new_trace()
    words = ["run", "--requests", "-o", trace, "--", default_python, "-m", *command.split()]
    process = whoheld.start(*words, env={"PYTHONPATH": FOLDER})
    port = wait_until(lambda: re.findall(r"127\.0\.0\.1:([1-9]\d*)\D", process.stderr), "a port")[0]
    took = {}
    # The last must queue: both threads are busy, or else the loop is blocked.
    has_loop = "uvicorn" in command
    rounds = (
        ["/export /items/7", "/report /users/bob"] if has_loop else ["/export /items/7 /users/bob"]
    )
    for paths in rounds:
        client = whoheld.run_plain(default_python, FOLDER / "client.py", port, *paths.split())
        assert client.status == 0, client.stderr + process.stderr
        took.update(json.loads(client.stdout))
    time.sleep(0.25)  # a server that the signal kills has no last keyframe
    process.popen.terminate()
    process.wait()

    requests = Requests(whoheld, trace)
    assert requests.counts() == {
        item: 20 * len(rounds) + 1,
        user: len(rounds) + 1,
        "GET /missing": len(rounds),
        "GET /export": 1,
        **({"GET /report": 1} if has_loop else {}),
    }
    assert_took(requests.slowest("GET /export"), *took["/export"])
    assert_took(requests.slowest(item), *took["/items/7"])
    hold = ("cache_lock", "GET /export", line_of("shop.py", "HOLD"))
    assert_held_up(requests.slowest(item)["parts"][0], *hold)
    assert_held_up(requests.named(item)["tail"][0], *hold)
    assert_took(requests.slowest(user), *took["/users/bob"])
    queued = requests.slowest(user)["parts"][0]
    assert queued["queued"]
    ahead = {"GET /report"} if has_loop else {"GET /export", item}
    assert queued["culprits"][0]["request"] in ahead

    finding = only(whoheld.report(trace, lossless=False)["findings"], kind="lock_contention")
    assert (finding["culprits"][0]["request"], finding["victims"][0]["request"]) == (hold[1], item)
    assert "hushhush" not in events_of(trace)
    text = whoheld("requests", trace, "--name", "/items").stdout
    assert re.search(r"waiting for cache_lock, which GET /export held at shop\.py:\d+", text)
    assert "GET /export took" not in text


def test_the_slowest_stay_whole_in_a_flood(whoheld, default_python):
    run = whoheld.run(default_python, "requests/flood.py", flags=["--requests"])
    requests = Requests(whoheld, run.trace)
    assert requests.counts() == {"GET /items/*": run.truth["items"], "GET /export": 1}
    assert len(requests["requests"]) < run.truth["items"]
    hold = ("cache_lock", "GET /export", line_of("flood.py", "HOLD"))
    waits = [request for request in requests["requests"] if request["name"] == "GET /items/*"]
    for request in waits[:4]:
        assert_held_up(request["parts"][0], *hold)

    export = requests.slowest("GET /export")
    after = Requests(
        whoheld, run.trace, "--from", (export["start_ns"] + export["duration_ns"]) / 1e9 + 0.25
    )
    assert 0 < after.counts().pop("GET /items/*") < run.truth["items"]
    assert "GET /export" not in after.counts()


def test_only_the_session_that_asks_gets_requests(whoheld, default_python):
    process = whoheld.processes.start(default_python, FOLDER / "stuck.py", env=whoheld.preload)
    process.wait_for_line("ready")
    plain, asked = whoheld.new_trace(), whoheld.new_trace()
    whoheld("record", "--pid", process.pid, "--duration=0.5", "--requests", "-o", asked)
    whoheld("record", "--pid", process.pid, "--duration=0.5", "-o", plain)

    requests = Requests(whoheld, asked)
    assert requests.named("GET /ping")["count"] > 0
    stuck = requests["unfinished"][0]
    assert stuck["name"] == "GET /users/..."
    assert stuck["parts"][0]["resource"]["name"] == "users_lock"
    assert "hushhush" not in events_of(asked)

    assert "GET /ping" not in events_of(plain)
    refusal = whoheld("requests", plain)
    assert refusal.status == 1 and "recorded without --requests" in refusal.stderr


@pytest.mark.pythons("3.9", "system", "3.14t")
def test_an_unanswered_request_keeps_nothing_alive(whoheld, python):
    run = whoheld.run(python, "requests/unanswered.py", flags=["--requests"])
    assert run.stdout == "freed\n"
    assert Requests(whoheld, run.trace).counts() == {"GET /accessToken/*": 1}


@pytest.mark.pythons("3.9", "system", "3.14t")
def test_the_parts_of_an_unseen_call_are_no_requests(whoheld, python):
    run = whoheld.run(python, "requests/unseen_outside.py", flags=["--requests"])
    whole = only(Requests(whoheld, run.trace)["names"], name="GET /whole")
    assert whole["count"] in (19, 20)
    assert whole["median_ns"] >= 2 * MS * 0.99


def test_a_constant_responder_is_left_alone(whoheld, default_python):
    run = whoheld.run(default_python, "requests/constant_responder.py", flags=["--requests"])
    assert run.stdout == "started\n"
    assert Requests(whoheld, run.trace).counts() == {"GET /": 1}
