"""--help, --version and the man page."""

import re
import shlex
import shutil

import pytest

from support.needs import need
from support.whoheld import ROOT

OPTION = r"(?<![\w-])--?[a-z][a-z-]*"


@pytest.fixture(scope="module")
def helps(module_whoheld):
    """Each command's --help, by its name."""
    listing = module_whoheld("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listing.splitlines()]
    assert {"run", "record", "report", "doctor"} < set(names)
    return {name: module_whoheld(name, "--help").stdout for name in names}


def options_in(text):
    rows = re.findall(r"^  ((?:-\w, )?--\S+)", text, re.MULTILINE)
    return set(re.findall(OPTION, " ".join(rows)))


def examples_in(text):
    return re.findall(r"^  (whoheld .*)", text.split("Examples:\n")[1], re.MULTILINE)


def test_the_version_is_the_python_modules(whoheld):
    version = re.search(r'^version = "(.*)"', (ROOT / "python/pyproject.toml").read_text(), re.M)
    result = whoheld("--version")
    assert (result.status, result.stdout) == (0, f"whoheld {version[1]}\n")


def test_every_help_has_examples_that_use_real_options(whoheld, helps):
    for name, text in {"": whoheld("--help").stdout, **helps}.items():
        assert any(line.startswith(f"whoheld {name}") for line in examples_in(text)), name
        for line in examples_in(text):
            _, command, *words = shlex.split(line.split(" gunicorn ")[0])
            assert {word for word in words if word[0] == "-"} <= options_in(helps[command]), line


def test_help_is_the_same_in_any_locale(whoheld, helps):
    for locale in ("C", "C.UTF-8"):
        assert whoheld("run", "--help", env={"LC_ALL": locale}).stdout == helps["run"]
    assert "[OPTION...]" in helps["run"]


def test_help_takes_a_command(whoheld, helps):
    assert whoheld("help", "export").stdout == helps["export"]
    assert re.search(r"FORMAT is one of:\n  html +The report", helps["export"])


def test_the_man_page_has_all_that_help_has(whoheld, build, helps):
    need(shutil.which("man"), "man", "install man-db")
    page = build / "packaging" / "whoheld.1"
    environment = {"MANWIDTH": 100, "LC_ALL": "C.UTF-8"}
    result = whoheld.processes.run("man", "--warnings=w", "--local-file", page, env=environment)
    assert (result.status, result.stderr) == (0, "")
    assert "@" not in result.stdout
    _, *parts = re.split(r"^   whoheld (\w+)\n", result.stdout.split("EXIT STATUS")[0], flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2]))
    assert list(sections) == list(helps)
    for name, text in helps.items():
        assert options_in(text) - {"-h", "--help"} <= set(re.findall(OPTION, sections[name]))
        assert all(line in sections[name] for line in examples_in(text))
    every_option = set().union(*map(options_in, helps.values())) | {"--version"}
    assert set(re.findall(OPTION, result.stdout.replace("--threads", ""))) <= every_option


def test_completion_offers_all_that_help_has(whoheld, helps):
    def offered(*words):
        lines = whoheld("__complete", *words).stdout.splitlines()[1:]
        return [line.split("\t")[0] for line in lines]

    assert offered("") == list(helps)
    for name, text in helps.items():
        assert set(offered(name, "-")) == options_in(text) - {"-h"}
    for command, option in (("export", "--format"), ("functions", "--sort"), ("export", "--state")):
        values = offered(command, option, "")
        assert len(values) > 4
        for value in values:
            said = whoheld(command, "no-trace", option, value).stderr
            assert f"'{value}'" not in said
        assert "'nonsense'" in whoheld(command, "no-trace", option, "nonsense").stderr
