"""Recording with a daemon that no other test uses."""

from __future__ import annotations

from support.capture import container
from support.whoheld import Run, Whoheld


def run_alone(whoheld: Whoheld, *command: object) -> Run:
    """For a process that the start of any other session would turn quiet."""
    trace = whoheld.new_trace()
    run = [whoheld.binary, "run", "-o", trace, "--", *command]
    result = whoheld.processes.run(*container("64m"), *run)
    assert result.status == 0, result.stderr
    report = whoheld.report(trace, lossless=False)
    return Run(result.status, result.stdout, result.stderr, trace, report)
