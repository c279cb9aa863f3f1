"""The licence of each carried file, and where to get its source, from the system's packages."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from .commands import SOURCE, output_of

COMMON = Path("/usr/share/common-licenses")
PREFACE = """\
whoheld is under the MIT licence, in LICENSE. This wheel also carries the files below, each under
its own licence. They come from {system}.

They are separate files in libexec/whoheld, linked dynamically, and are changed in two ways. Their
library search paths are set with patchelf. In LTTng, liburcu, libnuma and the files that use them,
sonames, symbols and folders are renamed. packaging/wheel_builder/ in whoheld's source does both,
and builds a wheel from whatever versions are installed, modified ones too.

A path in /usr/share/common-licenses means the file of that name in common-licenses, here.
"""
UNKNOWN = "Not from a Debian package. Add their licences and sources before passing this wheel on."
ARCHIVES = {
    "debian": "https://snapshot.debian.org/package/{}/{}/",
    "ubuntu": "https://launchpad.net/ubuntu/+source/{}/{}",
}


def _system() -> dict[str, str]:
    release = Path("/etc/os-release")
    text = release.read_text(encoding="utf-8") if release.exists() else ""
    return dict(re.findall(r'^(\w+)="?([^"\n]*)', text, re.MULTILINE))


def _owners(files: list[Path]) -> dict[Path, str]:
    """dpkg may know a file of /usr/lib by its name under /lib."""
    if not shutil.which("dpkg-query"):
        return {}
    names = {os.path.realpath(file).removeprefix("/usr"): file for file in files}
    patterns = [*names, *(f"/usr{name}" for name in names)]
    found = output_of("dpkg-query", "--search", *patterns, check=False)
    rows = re.findall(r"^(\S+): (?:/usr)?(/.*)", found, re.MULTILINE)
    return {names[name]: package for package, name in rows}


def _describe(package: str, system: str, texts: dict[str, bytes]) -> str:
    """Adds the package's licence to `texts`."""
    fields = "${Package} ${source:Package} ${source:Version}"
    name, source, version = output_of("dpkg-query", "-W", "-f", fields, package).split()
    notice = Path("/usr/share/doc", name, "copyright")
    if not notice.exists():
        raise SystemExit(f"The licence {notice} is missing. Install {name} again, with it.")
    texts[f"{source}.copyright"] = text = notice.read_bytes()
    for common in COMMON.iterdir():
        if re.search(rb"common-licenses/%s(?![\w-]|\.\d)" % re.escape(common.name).encode(), text):
            texts[f"{COMMON.name}/{common.name}"] = common.read_bytes()
    lines = [
        f"{source} {version}",
        f"  Licence: {source}.copyright",
        f"  Source:  apt-get source {source}={version}",
    ]
    if system in ARCHIVES:
        lines.append(" " * 11 + ARCHIVES[system].format(source, quote(version)))
    return "\n".join(lines)


def licences_of(origins: Mapping[Path, Path]) -> dict[str, bytes]:
    """Takes each carried file with where it came from, and gives texts by their files' names."""
    texts = {"LICENSE": (SOURCE / "LICENSE").read_bytes()}
    system = _system()
    owners = _owners(list(origins.values()))
    headings = {
        owner: _describe(owner, system.get("ID", ""), texts) for owner in {*owners.values()}
    }
    groups: dict[str, list[str]] = {}
    for copy, origin in sorted(origins.items()):
        groups.setdefault(headings.get(owners.get(origin, ""), UNKNOWN), []).append(copy.name)
    if UNKNOWN in groups:
        print(f"{' '.join(groups[UNKNOWN])}: {UNKNOWN}", file=sys.stderr)
    parts = [PREFACE.format(system=system.get("PRETTY_NAME", "the system that built it"))]
    parts += [f"{heading}\n  Files:   {' '.join(groups[heading])}\n" for heading in sorted(groups)]
    texts["CARRIED.txt"] = "\n".join(parts).encode()
    return texts
