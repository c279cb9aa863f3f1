"""Checks that the C files named on the command line include only from their own layer or below."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# From the bottom up. Each layer is a regular expression for the start of a path.
TRACER = [
    "probes/",
    "tracer/base/",
    "tracer/state/",
    "tracer/cpython/",
    "tracer/recorder/",
    "tracer/hooks/",
]
COMMAND = [
    "probes/",
    r"analysis/(?!analysis\.)\w+\.",
    "analysis/model/",
    "analysis/read/",
    "analysis/findings/",
    r"analysis/analysis\.",
    "analysis/profile/",
    "analysis/picture/",
    "analysis/output/",
    "analysis/diff/",
    "analysis/export/",
    r"cli/\w+\.h",
    "cli/process/",
    "cli/lttng/",
    "cli/recording/",
    r"cli/(consumerd/)?\w+\.c",
]


def layers_open_to(path: str) -> list[str]:
    for layers in (TRACER, COMMAND):
        for height, layer in enumerate(layers):
            if re.match(layer, path):
                return layers[: height + 1]
    return []


def faults(path: str) -> Iterator[str]:
    layers = layers_open_to(path)
    if not layers:
        yield f"{path}: it is in no layer. Give its folder a place in scripts/check_includes.py."
        return
    for number, line in enumerate((ROOT / path).read_text(encoding="utf-8").splitlines(), 1):
        included = re.match(r'\s*#\s*include\s*"(.*)"', line)
        if included and not any(re.match(layer, included[1]) for layer in layers):
            yield (
                f"{path}:{number}: {included[1]} is not in this file's layer or below it. "
                "Move what both need to the lower one; see docs/architecture.md."
            )


if __name__ == "__main__":
    paths = [str(Path(name).resolve().relative_to(ROOT)) for name in sys.argv[1:]]
    sys.exit("\n".join(fault for path in paths for fault in faults(path)) or 0)
