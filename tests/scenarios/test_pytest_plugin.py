"""`pytest --whoheld`, on the suites in programs/suites."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

from support.module import assert_nothing_is_left, module_environment
from support.processes import Result
from support.whoheld import ROOT


@dataclass
class Session(Result):
    failures: dict  # the message, by test
    findings: list  # the tests, the kind and the text in one line

    def of(self, kind):
        return {tests: text for tests, its_kind, text in self.findings if its_kind == kind}


def run_pytest(whoheld, python, suite, *flags):
    folder = whoheld.new_trace()
    environment = module_environment(whoheld, folder)
    result = whoheld.processes.run(
        *(python, "-m", "pytest", "-p", "whoheld.pytest_plugin", "-p", "xdist.plugin"),
        *("-p", "no:cacheprovider", "-c", "/dev/null", "--rootdir=.", "--strict-markers"),
        *("--noconftest", f"--junitxml={folder}/junit.xml", *flags, suite),
        env={**environment, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1, "PYTEST_XDIST_WORKER": None},
        cwd=whoheld.programs / "suites",
    )
    assert_nothing_is_left(whoheld, folder)
    junit = folder / "junit.xml"
    cases = ElementTree.parse(junit).iter("testcase") if junit.exists() else ()
    failures = {
        case.get("name"): " ".join(it.get("message").split()) for case in cases for it in case
    }
    section = result.stdout.partition("= whoheld =")[2].replace(f"{suite}::", "")
    findings = [
        (frozenset(tests.split(" and ")), kind, " ".join(text.split()))
        for tests, kind, text in re.findall(
            r"^(\S.*)\n  (\w+)[:,\n](.*\n(?:  .*\n)+)", section, re.M
        )
    ]
    return Session(result.status, result.stdout, result.stderr, failures, findings)


def named(*tests):
    return frozenset(tests)


@pytest.fixture(scope="module")
def troubled(module_whoheld, default_python):
    return run_pytest(module_whoheld, default_python, "troubled.py", "--whoheld")


def test_the_session_ends_cleanly_with_threads_in_a_deadlock(troubled):
    assert (troubled.status, troubled.stderr) == (1, "")
    assert troubled.stdout.endswith("atexit ran\n")
    assert "\n! " not in troubled.stdout
    assert set(troubled.failures) == {
        *("test_loses_its_producer", "test_deadlocks", "test_catches_everything"),
        *("test_is_over_its_lock_wait", "test_is_over_its_loop_lag", "test_has_a_wrong_marker"),
    }


def test_each_test_has_its_own_findings(troubled):
    contended = troubled.of("lock_contention")
    assert set(contended) - {named("test_is_over_its_lock_wait")} == {
        named("test_contends"),
        named("test_contends_again"),
    }
    assert "keeper held shared while sleeping at bank.py" in contended[named("test_contends")]


def test_a_deadlock_is_told_once_for_the_test_that_made_it(troubled):
    assert [kind for _, kind, _ in troubled.findings].count("deadlock") == 2
    assert "joined-a" in troubled.of("deadlock")[named("test_deadlocks")]
    assert "left-a" in troubled.of("deadlock")[named("test_leaves_a_deadlock")]


def test_a_hung_test_fails_with_its_cycle_or_chain(troubled):
    assert "joined-a holds first and waits for second" in troubled.failures["test_deadlocks"]
    assert "ended by producer at troubled.py" in troubled.failures["test_loses_its_producer"]
    unproven = troubled.failures["test_catches_everything"]
    assert "sleeper to end" in unproven and "joined-a" not in unproven


def test_a_threads_name_cannot_act_on_the_terminal(troubled):
    assert r"for \x1b[2Jsleeper to end" in troubled.stdout
    assert "\x1b" not in troubled.stdout


def test_a_test_over_its_budget_fails_with_the_reason(troubled):
    assert "over its budget of 20 ms" in troubled.failures["test_is_over_its_lock_wait"]
    assert "which keeper took at bank.py" in troubled.failures["test_is_over_its_lock_wait"]
    assert "over its budget of 50 ms" in troubled.failures["test_is_over_its_loop_lag"]
    assert "takes lock_wait=" in troubled.failures["test_has_a_wrong_marker"]


def test_the_halves_of_a_lock_order_may_be_in_different_tests(troubled):
    ((tests, text),) = troubled.of("lock_order").items()
    assert tests == named("test_posts", "test_reviews")
    assert "test_reviews took Audit.lock and then Ledger.lock" in text


def test_xdist(whoheld, default_python):
    session = run_pytest(whoheld, default_python, "halves.py", "--whoheld", "-n2", "--dist=each")
    assert (session.status, session.stderr) == (1, "")
    assert "hang: " in session.failures["test_troubles"]
    assert {(tests, kind) for tests, kind, _ in session.findings} == {
        (named("test_troubles"), "hang"),
        (named("test_troubles"), "lock_contention"),
        (named("test_posts", "test_reviews"), "lock_order"),
    }


def test_a_finding_can_fail_the_session_and_the_trace_be_kept(whoheld, default_python, tmp_path):
    flags = ("--whoheld", "--whoheld-fail-on=lock_order", f"--whoheld-output={tmp_path}/kept")
    session = run_pytest(whoheld, default_python, "troubled.py", *flags, "-k=posts or reviews")
    assert (session.status, session.failures) == (1, {})
    (finding,) = whoheld.report(tmp_path / "kept").findings("lock_order")
    assert {edge["episode"] for edge in finding["edges"]} == {
        "troubled.py::test_posts",
        "troubled.py::test_reviews",
    }


def test_a_misspelt_kind_is_refused_with_every_kind_that_there_is(whoheld, default_python):
    session = run_pytest(whoheld, default_python, "unasked.py", "--whoheld-fail-on=dedlock")
    offered = re.search("'dedlock' is not one of: any, (.*)", session.stderr)[1].split(", ")
    rules = "".join(path.read_text() for path in ROOT.glob("analysis/findings/**/*.c"))
    assert set(offered) == set(re.findall(r'_rule = \{\s*"(\w+)"', rules))


def test_it_does_nothing_unless_asked(whoheld, default_python):
    session = run_pytest(whoheld, default_python, "unasked.py")
    assert (session.status, session.stderr) == (0, "")
    assert "whoheld =" not in session.stdout


@pytest.mark.slow
def test_a_test_that_cannot_be_interrupted_is_told_and_killed(whoheld, default_python):
    session = run_pytest(whoheld, default_python, "frozen.py", "--whoheld")
    assert session.status == -9
    assert "frozen.py::test_locks_a_mutex_twice has hung" in session.stderr
    assert "1. deadlock" in session.stderr
