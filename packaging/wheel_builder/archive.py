"""Writes the wheel's format, and its metadata."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import re
import stat
import zipfile
from collections.abc import Mapping
from pathlib import Path

from .commands import SOURCE

(VERSION,) = re.findall(r"project\(whoheld VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())
NAME = f"whoheld-{VERSION}"
INFO = f"{NAME}.dist-info"

ENTRY_POINTS = b"[pytest11]\nwhoheld = whoheld.pytest_plugin\n"
FIELDS = f"""\
Metadata-Version: 2.1
Name: whoheld
Version: {VERSION}
Summary: Shows who waited in a threaded Python program, for what, and who held it
License: MIT, and the licences of the libraries that it carries
Requires-Python: >=3.9
Classifier: Framework :: IPython
Classifier: Framework :: Pytest
Classifier: Operating System :: POSIX :: Linux
Classifier: Programming Language :: Python :: Implementation :: CPython
Classifier: Topic :: Software Development :: Debuggers
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

"""


def metadata() -> bytes:
    return FIELDS.encode() + (SOURCE / "README.md").read_bytes()


def _add(wheel: zipfile.ZipFile, name: str, content: bytes, is_program: bool = False) -> None:
    entry = zipfile.ZipInfo(name)  # with a fixed date, so that a build can be repeated
    entry.external_attr = (stat.S_IFREG | (0o755 if is_program else 0o644)) << 16
    wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


def write_wheel(folder: Path, platform: str, files: Mapping[str, Path | bytes]) -> Path:
    """Nothing in it is linked with Python, so one wheel serves every interpreter."""
    tag = f"py3-none-{platform}"
    about = f"Wheel-Version: 1.0\nGenerator: whoheld\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files = {
        **files,
        f"{INFO}/METADATA": metadata(),
        f"{INFO}/WHEEL": about.encode(),
        f"{INFO}/entry_points.txt": ENTRY_POINTS,
    }
    path = folder / f"{NAME}-{tag}.whl"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, file in files.items():
            content = file.read_bytes() if isinstance(file, Path) else file
            _add(wheel, name, content, isinstance(file, Path) and bool(file.stat().st_mode & 0o100))
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            rows.writerow((name, f"sha256={digest.decode()}", len(content)))
        rows.writerow((f"{INFO}/RECORD", "", ""))
        _add(wheel, f"{INFO}/RECORD", record.getvalue().encode())
    return path
