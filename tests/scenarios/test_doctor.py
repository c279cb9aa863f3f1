"""`whoheld doctor` passes a sound machine, and names the fix on one that is not."""

import re

from support.capture import container, sessions


def verdicts(result):
    lines = re.findall(r"^(ok|warning|PROBLEM) +(\S+) +(.*)", result.stdout, re.MULTILINE)
    return {topic: (verdict, text) for verdict, topic, text in lines}


def assert_problem(result, topic, fix):
    verdict, text = verdicts(result)[topic]
    assert (result.status, verdict) == (1, "PROBLEM")
    assert fix in text


def test_a_plain_user_with_no_set_up(plain_user):
    result = plain_user("doctor")
    assert result.status == 0
    found = verdicts(result)
    for topic in ("library", "daemon", "interpreter", "permissions"):
        assert found[topic][0] == "ok", result.stdout
    assert {"/dev/shm", "traces"} <= set(found)
    assert sessions(plain_user) == []
    assert not list(plain_user.directory.glob("whoheld-*"))


def test_every_supported_interpreter(whoheld, python):
    version = whoheld.processes.run(python, "--version").stdout.strip()
    verdict, text = verdicts(whoheld("doctor", python))["interpreter"]
    assert verdict == "ok"
    assert version in text


def test_programs_that_are_not_python(whoheld):
    assert_problem(whoheld("doctor", "true"), "interpreter", "CPython")
    assert_problem(whoheld("doctor", "no-such-python"), "interpreter", "whoheld doctor PYTHON")


def test_missing_lttng(plain_user):
    result = plain_user("doctor", env={"PATH": "/nonexistent"})
    assert_problem(result, "daemon", "apt install lttng-tools")


def test_a_missing_library(plain_user):
    plain_user.library.unlink()
    assert_problem(plain_user("doctor"), "library", "side by side")


def test_no_place_for_traces(plain_user):
    assert_problem(plain_user("doctor", env={"TMPDIR": "/usr"}), "traces", "TMPDIR")


def test_a_tiny_shm(whoheld):
    result = whoheld.processes.run(*container("64k"), whoheld.binary, "doctor")
    assert_problem(result, "/dev/shm", "--shm-size")
