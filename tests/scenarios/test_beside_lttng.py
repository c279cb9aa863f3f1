"""A program with LTTng tracepoints of its own keeps them, and is traced too."""

import re
import shutil

import pytest

from support.whoheld import ROOT


@pytest.mark.parametrize("loaded", ["before", "after"])
def test_a_provider_loaded_before_or_after_the_tracers(
    plain_user, default_python, compile_c, loaded
):
    def succeed(*command, **options):
        result = plain_user.processes.run(*command, limit=20, **options)
        assert result.status == 0, result.stderr
        return result.stdout

    built = compile_c("edges/own_provider.c", ("-shared", "-fPIC", f"-I{ROOT}", "-llttng-ust"))
    provider, trace = shutil.copy(built, plain_user.directory), plain_user.new_trace()
    succeed("lttng", "create", "--output", trace)
    succeed("lttng", "enable-event", "-u", "whoheld:*,shop:*")
    succeed("lttng", "start")
    preload = f"{plain_user.library}:{provider}" if loaded == "before" else plain_user.library
    program = plain_user.programs / "edges/own_provider.py"
    assert succeed(default_python, program, provider, env={"LD_PRELOAD": preload}) == "0 []\n"
    succeed("lttng", "destroy")

    assert re.findall(r"price = (\d)", succeed("babeltrace2", trace)) == ["1", "2"]
    assert plain_user.report(trace).lock(name="till_lock")["acquisitions"] == 1
