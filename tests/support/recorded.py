"""The archived traces of tests/traces. As a program, it rewrites what is expected of them."""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TRACES = ROOT / "tests" / "traces"
NAMES = sorted(path.name.removesuffix(".tar.xz") for path in TRACES.glob("*.tar.xz"))
COMMANDS = {
    "report.json": ["report", "--json"],
    "functions.txt": ["functions", "--callers", "--limit=12"],
}
REQUEST_COMMANDS = {
    "requests.json": ["requests", "--json", "--slowest=2", "--name=post|charge"],
    "requests.txt": ["requests"],
}


def unpack(name: str, parent: Path) -> Path:
    folder = parent / name
    folder.mkdir()
    subprocess.run(["tar", "-xf", TRACES / f"{name}.tar.xz", "-C", folder], check=True)
    return folder


def lay_out(value: object, indent: str = "") -> str:
    """JSON with what is short on one line, so that a change makes a diff that can be read."""
    flat = json.dumps(value)
    inner = indent + " "
    if len(flat) > 200 and isinstance(value, dict):
        rows = [f"{inner}{json.dumps(key)}: {lay_out(item, inner)}" for key, item in value.items()]
    elif len(flat) > 200 and isinstance(value, list):
        rows = [inner + lay_out(item, inner) for item in value]
    else:
        return flat
    return flat[0] + "\n" + ",\n".join(rows) + "\n" + indent + flat[-1]


def outputs(binary: Path, name: str, trace: Path) -> dict[Path, str]:
    """What the build says of a trace, by the file in which it is expected."""
    texts = {}
    commands = {**COMMANDS, **(REQUEST_COMMANDS if name == "requests" else {})}
    for suffix, arguments in commands.items():
        text = subprocess.check_output([str(binary), *arguments, str(trace)], encoding="utf-8")
        if suffix.endswith(".json"):
            text = lay_out(json.loads(text)) + "\n"
        texts[TRACES / "expected" / f"{name}.{suffix}"] = text
    return texts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for each in NAMES:
            unpacked = unpack(each, Path(scratch))
            for path, expected in outputs(ROOT / "build/bin/whoheld", each, unpacked).items():
                path.write_text(expected, encoding="utf-8")
