"""A program with LTTng tracepoints of its own keeps them, and is traced too."""

import re
import shutil

import pytest

from support.capture import output_of, session_by_hand
from support.whoheld import ROOT


@pytest.mark.parametrize("loaded", ["before", "after"])
def test_a_provider_loaded_before_or_after_the_tracers(
    plain_user, default_python, compile_c, loaded
):
    built = compile_c("edges/own_provider.c", ("-shared", "-fPIC", f"-I{ROOT}", "-llttng-ust"))
    provider = shutil.copy(built, plain_user.directory)
    preload = f"{plain_user.library}:{provider}" if loaded == "before" else plain_user.library
    program = plain_user.programs / "edges/own_provider.py"
    with session_by_hand(plain_user, "whoheld:*,shop:*") as trace:
        output = output_of(
            plain_user, default_python, program, provider, env={"LD_PRELOAD": preload}
        )
    assert output == "0 []\n"

    assert re.findall(r"price = (\d)", output_of(plain_user, "babeltrace2", trace)) == ["1", "2"]
    assert plain_user.report(trace).lock(name="till_lock")["acquisitions"] == 1
