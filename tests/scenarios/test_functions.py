"""`whoheld functions` and the profile formats of `whoheld export`, from samples."""

import json
import pstats

import pytest

from support.report import MS, only
from support.whoheld import PROGRAMS

PROGRAM = "profiles/known_shares.py"


@pytest.fixture(scope="module")
def run(module_whoheld, default_python):
    return module_whoheld.run(default_python, PROGRAM, flags=["--sample-rate", 250])


def functions(whoheld, trace, *flags):
    result = whoheld("functions", trace, "--json", *flags)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)["functions"]


def named(rows, name):
    return only([row for row in rows if row["function"] == name])


def export(whoheld, trace, format_name, *flags):
    path = whoheld.new_trace()
    result = whoheld("export", trace, "--format", format_name, "-o", path, *flags)
    assert result.status == 0, result.stderr
    return path, result.stderr


def collapsed(whoheld, trace, *flags):
    lines = export(whoheld, trace, "collapsed", *flags)[0].read_text().splitlines()
    pairs = [line.rsplit(" ", 1) for line in lines]
    return {tuple(stack.split(";")): int(weight) * 1000 for stack, weight in pairs}


def near(time_ns):
    return pytest.approx(time_ns, rel=0.2, abs=60 * MS)


def test_time_goes_to_the_right_functions(whoheld, python):
    run = whoheld.run(python, PROGRAM)
    rows = functions(whoheld, run.trace, "--thread", "cruncher")
    assert rows[0]["function"] == "spin"
    assert named(rows, "heavy")["cumulative_ns"] == near(run.truth["heavy"])
    assert named(rows, "heavy")["self_ns"] < run.truth["heavy"] / 4
    # Six frames deep, it still counts once.
    assert named(rows, "descend")["cumulative_ns"] == near(run.truth["descend"])
    assert {caller["function"] for caller in rows[0]["callers"]} == {"heavy", "descend"}

    waiter = named(functions(whoheld, run.trace), "queue_up")
    assert waiter["self_by_state"]["lock_wait"] == near(run.truth["queue_up"])


def test_each_thread_adds_up_to_the_report(whoheld, run):
    rows = functions(whoheld, run.trace, "--per-thread")
    for thread in run.report["threads"]:
        own = [row for row in rows if row["tid"] == thread["tid"]]
        for state in ("gil_held", "gil_wait", "lock_wait", "sync_wait"):
            total = sum(row["self_by_state"][state] for row in own)
            assert total == pytest.approx(thread["time_ns"][state], abs=1000)
        life = thread["end_ns"] - thread["start_ns"]
        assert sum(row["self_ns"] for row in own) == pytest.approx(life, abs=1000)


def test_wait_caused_goes_to_the_holders_line(whoheld, run):
    top = functions(whoheld, run.trace, "--caused", "--lines", "--state", "lock_wait")[0]
    assert top["source"] == "time.sleep(0.3)"
    assert top["self_ns"] == near(run.truth["queue_up"])
    stacks = collapsed(whoheld, run.trace, "--caused")
    worst = max(stacks, key=stacks.get)
    assert (worst[0], worst[-1].split()[0]) == ("holder", "nap")


def test_sort_filter_and_limit(whoheld, run):
    times = [row["cumulative_ns"] for row in functions(whoheld, run.trace, "--sort", "cumtime")]
    assert times == sorted(times, reverse=True)
    top = only(functions(whoheld, run.trace, "--sort", "Lock-Wait", "--limit", 1))
    assert top["function"] == "queue_up"
    rows = functions(whoheld, run.trace, "--filter", "^(NAP|heavy)$", "--sort", "name")
    assert [row["function"] for row in rows] == ["heavy", "nap"]
    assert only(functions(whoheld, run.trace, "--filter", "nap (known"))["function"] == "nap"
    rows = functions(whoheld, run.trace, "--thread", "WAIT*", "--no-waits")
    assert sum(row["self_ns"] for row in rows) < run.truth["queue_up"] / 2


def test_text_is_safe_and_ends_with_the_overhead(whoheld, run):
    text = whoheld("functions", run.trace, "--per-thread", "--callers").stdout
    assert "spin (known_shares.py:12)" in text
    assert "from heavy (known_shares.py:18)" in text
    assert "\x1b" not in text
    for output in (text, whoheld("report", run.trace).stdout):
        assert output.splitlines()[-1].startswith("Estimated tracer overhead: ")
    overhead = run.report["overhead"]
    assert overhead["background_ns"] == only(run.report["processes"])["tracer_cpu_ns"]
    assert overhead["time_ns"] > overhead["background_ns"] > 0


def test_collapsed_for_one_state(whoheld, run):
    stacks = collapsed(whoheld, run.trace, "--state", "lock_wait", "--thread", "waiter")
    assert sum(stacks.values()) == near(run.truth["queue_up"])
    assert max(stacks, key=stacks.get)[-1].startswith("queue_up (known_shares.py:")
    roots = {stack[0] for stack in collapsed(whoheld, run.trace)}
    assert len(roots) == len(run.report["threads"])
    assert "cruncher" not in {s[0] for s in collapsed(whoheld, run.trace, "--merge-threads")}


def test_speedscope(whoheld, run):
    file = json.loads(export(whoheld, run.trace, "speedscope")[0].read_text())
    names = [frame["name"] for frame in file["shared"]["frames"]]
    assert {profile["name"] for profile in file["profiles"]} == set(run.report.thread_names())
    profile = file["profiles"][file["activeProfileIndex"]]
    assert profile["name"] == "cruncher"
    assert sum(profile["weights"]) == profile["endValue"]
    assert len(profile["weights"]) == len(profile["samples"])
    heaviest = profile["samples"][profile["weights"].index(max(profile["weights"]))]
    assert [names[index] for index in heaviest[-3:]] == ["compute", "heavy", "spin"]


def test_pstats_from_samples(whoheld, run):
    folder, said = export(whoheld, run.trace, "pstats")
    assert "from samples" in said
    files = {path.stem: pstats.Stats(str(path)) for path in folder.iterdir()}
    everything = files.pop("all")
    assert len(files) == len(run.report["threads"])
    assert everything.total_tt == pytest.approx(sum(each.total_tt for each in files.values()))
    spin = files["cruncher"].stats[str(PROGRAMS / PROGRAM), 12, "spin"]
    assert spin[2] * 1e9 == near(run.truth["heavy"] + run.truth["descend"])
    assert {name for _, _, name in spin[4]} == {"heavy", "descend"}
    everything.sort_stats("cumulative").print_callers()

    folder, _ = export(whoheld, run.trace, "pstats", "--no-waits")
    working = pstats.Stats(str(folder / "waiter.pstats")).total_tt
    assert (files["waiter"].total_tt - working) * 1e9 > 0.8 * run.truth["queue_up"]


def test_sample_rate(whoheld, default_python, run):
    heavy = named(functions(whoheld, run.trace), "heavy")
    assert heavy["cumulative_samples"] <= 250 * run.truth["heavy"] / 1e9 + 3
    unsampled = whoheld.run_command(default_python, "-c", "pass", flags=["--sample-rate", 0])
    result = whoheld("functions", unsampled.trace)
    assert (result.status, "sampling off" in result.stderr) == (1, True)
    result = whoheld("run", "--sample-rate", 1001, default_python, "-c", "pass")
    assert (result.status, "to 1000" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("functions --thread nobody", 1, "There are: MainThread, cruncher"),
        ("functions --pid 1", 1, "process 1 is not in the trace"),
        ("functions --sort size", 2, "takes self, cumulative"),
        ("functions --sort calls", 1, "--calls"),
        ("functions --state asleep", 2, "takes gil_held"),
        ("functions --caused --state blocked", 2, "--caused counts waits"),
        ("export --format svg -o out", 2, "collapsed, speedscope, pstats"),
        ("export --format collapsed", 2, "-o PATH"),
        ("export --format collapsed -o /dev/full", 1, "No space left"),
        ("export --format pstats -o /dev/null", 1, "a folder"),
    ],
)
def test_refusals(whoheld, run, arguments, status, message):
    result = whoheld(*arguments.split(), run.trace)
    assert result.status == status
    assert message in result.stderr
