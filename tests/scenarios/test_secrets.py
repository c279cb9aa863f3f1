"""What a trace and its reports give away, by default and with --verbatim."""

import gzip
import json
import os
import re
import shlex

import pytest

from support.capture import output_of, session_by_hand
from support.report import only
from support.whoheld import PROGRAMS

SECRETIVE = PROGRAMS / "report" / "secretive.py"
COMMAND = ["-X", "hush-option", "-uW", "ignore:hush-filter", SECRETIVE, "--db", "hush-argument"]
FORMATS = ["html", "perfetto", "collapsed", "speedscope", "pstats", "pprof"]


def secrets_in(text):
    return set(re.findall(r"hush-([a-z]+)", text))


def contents_of(folder):
    paths = list(folder.rglob("*"))
    files = [path.read_bytes() for path in paths if path.is_file()]
    files = [gzip.decompress(file) if file.startswith(b"\x1f\x8b") else file for file in files]
    return "\n".join([*map(str, paths), *(file.decode("latin-1") for file in files)])


def every_output(whoheld, trace, *flags):
    listings = [["report"], ["functions", "--lines", "--callers", "--limit=0"]]
    outputs = {
        " ".join([listing[0], *form]): output_of(
            whoheld, whoheld.binary, *listing, trace, *form, *flags
        )
        for listing in listings
        for form in ([], ["--json"])
    }
    for name in FORMATS:
        folder = whoheld.new_trace()
        folder.mkdir()
        export = ["export", trace, "--format", name, "-o", folder / name]
        output_of(whoheld, whoheld.binary, *export, *flags)
        outputs[name] = contents_of(folder)
    return outputs


@pytest.fixture(scope="module")
def verbatim(module_whoheld, default_python):
    return module_whoheld.run_command(default_python, *COMMAND, flags=["--verbatim"])


def test_a_default_run_records_and_prints_no_secret(whoheld, default_python):
    page = whoheld.directory / "page.html"
    run = whoheld.run_command(default_python, *COMMAND, flags=["--html", page])
    assert secrets_in(contents_of(run.trace) + run.stderr + page.read_text()) == set()
    commands = [process["argv"] for process in run.report["processes"]]
    assert commands == [[str(default_python), str(SECRETIVE)]] * 2
    assert run.report.lock(kind="file_lock")["contentions"] > 0
    assert 'lock = (threading.Lock(), "…")[0]' in run.stderr


def test_reports_of_a_trace_that_has_everything_show_none_of_it(whoheld, verbatim):
    assert secrets_in(contents_of(verbatim.trace)) >= {"option", "filter", "argument", "path"}
    outputs = every_output(whoheld, verbatim.trace)
    outputs["diff"] = whoheld("diff", verbatim.trace, verbatim.trace, "--json").stdout
    assert {name for name, text in outputs.items() if secrets_in(text) or not text} == set()
    assert 'call(\\"…\\", 0.2)' in outputs["report --json"]


def test_the_page_quotes_only_the_lines_of_findings(whoheld, verbatim):
    page = whoheld("export", verbatim.trace, "--format", "html", "-o", "-").stdout
    assert 'call(\\"…\\", 0.2)' in page
    assert "bystander" in page
    assert "0.1234" not in page


def test_verbatim_keeps_everything(whoheld, verbatim):
    outputs = every_output(whoheld, verbatim.trace, "--verbatim")
    everything = {"option", "filter", "argument", "path", "site", "string", "comment"}
    assert secrets_in(outputs["report --json"]) >= everything
    assert secrets_in(outputs["html"]) >= {*everything, "bystander"}
    assert "argument" in secrets_in(outputs["perfetto"])
    assert "site" in secrets_in(outputs["report"]) & secrets_in(verbatim.stderr)
    assert "comment" in secrets_in(outputs["functions --json"])


def test_a_terminal_shows_source_as_it_is(whoheld, verbatim):
    command = shlex.join(map(str, [whoheld.binary, "report", verbatim.trace]))
    shown = secrets_in(output_of(whoheld, "script", "-qec", command, os.devnull))
    assert "site" in shown
    assert "argument" not in shown


@pytest.mark.parametrize(
    ("arguments", "left"),
    [(["-Ic", "'hush-code'"], ["-c"]), (["-um", "this"], ["-m", "this"])],
)
def test_code_and_modules(whoheld, default_python, arguments, left):
    run = whoheld.run_command(default_python, *arguments, "hush-argument")
    assert only(run.report["processes"])["argv"][1:] == left
    assert secrets_in(contents_of(run.trace)) == set()


def test_a_console_script_is_the_script(whoheld, default_python):
    tool = whoheld.directory / "my tool"
    tool.write_text(f"#!{default_python} -X hush-option\n")
    tool.chmod(0o755)
    run = whoheld.run_command(tool, "hush-argument")
    assert only(run.report["processes"])["argv"] == [str(default_python), str(tool)]


@pytest.mark.parametrize("beside", ["whoheld:*", "*"])
def test_only_a_verbatim_session_gets_a_running_processs_arguments(
    plain_user, default_python, beside
):
    trace = plain_user.new_trace()
    script = plain_user.programs / SECRETIVE.relative_to(PROGRAMS)
    command = [*(script if word == SECRETIVE else word for word in COMMAND), "serve"]
    with session_by_hand(plain_user, beside) as other:
        server = plain_user.processes.start(default_python, *command, env=plain_user.preload)
        server.wait_for_line("ready")
        record = ["record", "--pid", server.pid, "-o", trace, "--duration", 1, "--verbatim"]
        output_of(plain_user, plain_user.binary, *record)
    assert secrets_in(contents_of(other)) == set()
    assert not plain_user.report(other)["partial"]

    report = json.loads(plain_user("report", trace, "--json", "--verbatim").stdout)
    assert not report["partial"]
    arguments = [script] if beside == "*" else command
    assert only(report["processes"])["argv"][1:] == list(map(str, arguments))
