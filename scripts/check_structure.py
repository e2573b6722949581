#!/usr/bin/env python3
"""Checks that includes go one way, and that each shared name has one definition.

An include may not climb a layer, lead from one subcommand into another, or close a circle between
folders or between the modules of one folder. A module is a file and its header."""

import argparse
import os
import re
import sys
from collections import defaultdict, deque
from pathlib import Path, PurePosixPath
from typing import Iterator, NamedTuple, Optional

# The parts of each folder from the top layer down. "." is the folder's own files, and "*" is any
# part that is not named. Parts of one layer may include each other, but not in a circle.
LAYERS = {
    ".": ["PollyUFC", "runtime"],
    "PollyUFC": ["tool", "plugin", "tuning", "analysis"],
    "PollyUFC/plugin": [".", "alias polly", "loops marks", "core emit output", "region", "support"],
    "PollyUFC/tool": ["*", "measure page formats table", "support", "."],
    "runtime": ["preload", "client", "governor", "protocol", "measure", "model", "support",
                "include"],
}
SUBCOMMANDS = "PollyUFC/tool"  # Its parts under "*".
INCLUDE_PATH = ["PollyUFC", "runtime", "runtime/include"]
SUFFIXES = {".c", ".cpp", ".h", ".inc", ".def"}

COMMENT_OR_STRING = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
                               re.S)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^">\n]+)', re.M)
ENUM = re.compile(r"\benum\b[\w\s]*\{([^}]*)")
ENUMERATOR = re.compile(r"(?:\A|,)\s*(POLLYUFC_\w+)")
DEFINITIONS = [re.compile(r"\b(?:struct|union|enum) (pollyufc_\w+) \{"),
               re.compile(r"^#define (POLLYUFC_\w+)", re.M)]
IN_HEADERS = [re.compile(r"^(?:\w[^(){};=#\n]*[ *])?(pollyufc_\w+)\(", re.M),
              re.compile(r"^(?:struct|class|enum|enum class) ([A-Z]\w*)(?: [^;{]*)? \{", re.M)]


class Include(NamedTuple):
    source: PurePosixPath
    line: int
    target: PurePosixPath

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.target}"


Sources = dict[PurePosixPath, str]
Graph = dict[str, dict[str, Include]]  # One include for each edge.


def without_comment(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n") if match[0].startswith("/") else match[0]


def read_sources(root: Path) -> Sources:
    paths = sorted(path for top in LAYERS["."] for path in (root / top).rglob("*"))
    return {PurePosixPath(path.relative_to(root)):
            COMMENT_OR_STRING.sub(without_comment, path.read_text(encoding="utf-8"))
            for path in paths if path.suffix in SUFFIXES}


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def find_includes(sources: Sources) -> Iterator[Include]:
    for source, text in sources.items():
        for match in INCLUDE.finditer(text):
            folders = ([str(source.parent)] if match[1] == '"' else []) + INCLUDE_PATH
            paths = [PurePosixPath(os.path.normpath(f"{folder}/{match[2]}")) for folder in folders]
            target = next((path for path in paths if path in sources), None)
            if target:
                yield Include(source, line_at(text, match.start()), target)


def part_of(folder: str, path: PurePosixPath) -> str:
    parts = path.relative_to(folder).parts
    return parts[0] if len(parts) > 1 else "."


def layer_of(folder: str, part: str) -> Optional[int]:
    layers = [layer.split() for layer in LAYERS[folder]]
    return next((i for name in (part, "*") for i, layer in enumerate(layers) if name in layer),
                None)


def unplaced_parts(sources: Sources) -> Iterator[str]:
    for folder in LAYERS:
        parts = {part_of(folder, path) for path in sources if path.is_relative_to(folder)}
        for part in sorted(parts):
            if layer_of(folder, part) is None:
                yield f"{folder}/{part}: has no place in LAYERS of scripts/check_structure.py"


def layer_fault(folder: str, upper: str, lower: str) -> Optional[str]:
    if folder not in LAYERS:
        return None
    start, end = layer_of(folder, upper), layer_of(folder, lower)
    if folder == SUBCOMMANDS and start == end == layer_of(folder, "*"):
        return "which is another subcommand's"
    if start is not None and end is not None and end < start:
        return f"which climbs from {PurePosixPath(folder, upper)} to {PurePosixPath(folder, lower)}"
    return None


def find_path(graph: Graph, start: str, end: str) -> Optional[list[Include]]:
    paths: dict[str, list[Include]] = {start: []}
    queue = deque([start])
    while queue and end not in paths:
        node = queue.popleft()
        for following, include in graph.get(node, {}).items():
            if following not in paths:
                paths[following] = paths[node] + [include]
                queue.append(following)
    return paths.get(end)


def include_faults(sources: Sources) -> Iterator[str]:
    """An include counts in the deepest folder that holds both files, as an edge between two of its
    modules or two of its parts. An edge at fault is left out, so the graph has no circle."""
    graph: Graph = defaultdict(dict)
    for include in find_includes(sources):
        ends = include.source, include.target
        if include.source.parent == include.target.parent:
            kind, (upper, lower) = "modules", (str(path.with_suffix("")) for path in ends)
        else:
            folder = os.path.commonpath([path.parent for path in ends]) or "."
            parts = [part_of(folder, path) for path in ends]
            if fault := layer_fault(folder, *parts):
                yield f"{include}, {fault}"
                continue
            kind, (upper, lower) = "folders", (f"{folder}/{part}/" for part in parts)
        if upper == lower or lower in graph[upper]:
            continue
        if back := find_path(graph, lower, upper):
            yield "\n  ".join([f"{include}, which closes a circle of {kind}", *map(str, back)])
        else:
            graph[upper][lower] = include


def find_definitions(path: PurePosixPath, text: str) -> Iterator[tuple[str, int]]:
    """Yields names with their offsets. A tag of C's is apart from the function of its name."""
    for pattern in DEFINITIONS + (IN_HEADERS if path.suffix == ".h" else []):
        for match in pattern.finditer(text):
            yield match[1] + ("()" if match[0].endswith("(") else ""), match.start(1)
    for enum in ENUM.finditer(text):
        for match in ENUMERATOR.finditer(enum[1]):
            yield match[1], enum.start(1) + match.start(1)


def name_faults(sources: Sources) -> Iterator[str]:
    undefined = {name for text in sources.values() for name in re.findall(r"#undef (\w+)", text)}
    first: dict[str, tuple[PurePosixPath, int]] = {}
    for path, text in sources.items():
        for name, offset in find_definitions(path, text):
            if name in undefined:
                continue
            other, line = first.setdefault(name, (path, line_at(text, offset)))
            if other != path:
                yield f"{path}:{line_at(text, offset)}: {name} is also defined at {other}:{line}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1])
    sources = read_sources(parser.parse_args().root)
    if not sources:
        parser.error("found no sources")
    faults = [*unplaced_parts(sources), *include_faults(sources), *name_faults(sources)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
