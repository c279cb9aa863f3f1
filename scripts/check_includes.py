"""Checks that the C files named on the command line include only from their own layer or below,
that no modules include one another in a circle, and that no struct is defined twice.
"""

import graphlib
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
    "analysis/explain/",
    "analysis/findings/",
    "analysis/replay/",
    r"analysis/analysis\.",
    "analysis/requests/",
    "analysis/profile/",
    "analysis/picture/",
    "analysis/output/",
    "analysis/live/",
    "analysis/diff/",
    "analysis/export/",
    r"tracer/(base|state|cpython|recorder)/[\w/]+\.h",
    "outside/",
    r"cli/\w+\.h",
    "cli/process/",
    "cli/sampling/",
    "cli/lttng/",
    "cli/recording/",
    "cli/top/",
    r"cli/(consumerd/)?\w+\.c",
]
SOURCES = [
    str(file.relative_to(ROOT))
    for folder in ("probes", "tracer", "analysis", "outside", "cli")
    for file in sorted((ROOT / folder).rglob("*.[ch]"))
]


def layers_open_to(path: str) -> list[str]:
    for layers in (TRACER, COMMAND):
        for height, layer in enumerate(layers):
            if re.match(layer, path):
                return layers[: height + 1]
    return []


def includes_of(path: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate((ROOT / path).read_text(encoding="utf-8").splitlines(), 1):
        if included := re.match(r'\s*#\s*include\s*"(.*)"', line):
            yield number, included[1]


def circles() -> Iterator[str]:
    """A module is x.c with its x.h."""
    modules: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for path in SOURCES:
        modules.add(path[:-2], *{name[:-2] for _, name in includes_of(path)} - {path[:-2]})
    try:
        modules.prepare()
    except graphlib.CycleError as error:
        yield f"These include one another in a circle: {' -> '.join(reversed(error.args[1]))}"


def repeated_tags() -> Iterator[str]:
    first: dict[str, str] = {}
    for path in SOURCES:
        for tag in re.findall(r"\bstruct (\w+) \{", (ROOT / path).read_text(encoding="utf-8")):
            if first.setdefault(tag, path) != path:
                yield f"{path}: struct {tag} is also defined in {first[tag]}. Rename one."


def faults(path: str) -> Iterator[str]:
    layers = layers_open_to(path)
    if not layers:
        yield f"{path}: it is in no layer. Give its folder a place in scripts/check_includes.py."
        return
    for number, included in includes_of(path):
        if not any(re.match(layer, included) for layer in layers):
            yield (
                f"{path}:{number}: {included} is not in this file's layer or below it. "
                "Move what both need to the lower one; see docs/architecture.md."
            )


if __name__ == "__main__":
    paths = [str(Path(name).resolve().relative_to(ROOT)) for name in sys.argv[1:]]
    found = [fault for path in paths for fault in faults(path)]
    found += [*circles(), *repeated_tags()]
    sys.exit("\n".join(found) or 0)
