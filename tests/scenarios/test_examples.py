"""Each example gets the finding that it says it does, and its fix removes it."""

import pytest

from support.whoheld import ROOT

# The kind of the first finding, and a function on its culprit's stack.
EXAMPLES = {
    "slow_log_handler.py": ("lock_contention", "post_alert"),
    "web_service.py": ("lock_contention", "fetch_price"),
    "convoy.py": ("gil_contention", "build_index"),
    "slow_report.py": ("gil_contention", "find_customers"),
    "downloads.py": ("lock_contention", "download"),
    "deadlock.py": ("deadlock", "transfer"),
}


def test_every_example_is_listed():
    assert {path.name for path in (ROOT / "examples").glob("*.py")} == set(EXAMPLES)


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(whoheld, default_python, example):
    kind, function = EXAMPLES[example]
    program = ROOT / "examples" / example
    hangs = {"flags": ["--timeout", 2], "status": None} if kind == "deadlock" else {}
    finding = whoheld.run(default_python, program, **hangs).report["findings"][0]
    assert finding["kind"] == kind
    assert function in [frame["function"] for frame in finding["culprits"][0]["stack"]]

    for finding in whoheld.run(default_python, program, "fixed").report.findings(kind):
        for culprit in finding["culprits"]:
            assert function not in [frame["function"] for frame in culprit["stack"]]
