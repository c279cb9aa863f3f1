"""The manual's links lead somewhere, and its commands do what it shows."""

import os
import re

import pytest

from support.whoheld import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """The ids that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as a file and an anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    listed = {file for file, _ in links(ROOT / "README.md")}
    assert set((ROOT / "docs").rglob("*.md")) - listed == set()


def commands(page):
    """Each command in the page's `sh` and `console` blocks, with the output that it shows."""
    for language, block in FENCE.findall(page.read_text()):
        if language == "sh":
            yield from ((line, "") for line in block.splitlines())
        elif language == "console":
            yield from re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", block, re.MULTILINE)


def claims(output):
    """What must be the same in every run: the kinds of findings, and the lines of the examples."""
    kinds = re.findall(r"^\d+\. (\w+):", output, re.MULTILINE)
    places = re.findall(r"(\w+\.py)(:\d+)", output)
    return kinds + [file + line for file, line in places if (ROOT / "examples" / file).exists()]


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_commands_do_what_the_page_shows(whoheld, default_python, page):
    folder = whoheld.directory
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "app.py").write_text("print('hello')\n")
    (folder / "python").symlink_to(default_python)
    path = f"{whoheld.binary.parent}:{folder}:{os.environ['PATH']}"

    # test_install.py and the wheel's tests build and install.
    shown = [pair for pair in commands(ROOT / page) if not pair[0].startswith(("./dev ", "pip "))]
    assert shown
    for command, output in shown:
        result = whoheld.processes.run("sh", "-c", command, env={"PATH": path, "TMPDIR": folder})
        printed = result.stdout + result.stderr
        assert result.status == (124 if "--timeout" in command else 0), f"{command}\n{printed}"
        assert [claim for claim in claims(output) if claim not in printed] == [], printed
