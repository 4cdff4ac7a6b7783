"""What the workers have found, for each library."""

from __future__ import annotations

import textwrap
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

# "unchecked" ran, and had nothing to be compared with.
OUTCOMES = "right", "unchecked", "wrong", "failed", "failed under Triton too", "left out"


@dataclass
class Library:
    name: str
    version: str = "?"
    trouble: str = ""  # Why it couldn't be imported.
    cases: list[str] | None = None  # None until a worker has imported it.
    defined: list[str] = field(default_factory=list)
    started: set[str] = field(default_factory=set)
    launched: set[str] = field(default_factory=set)
    ran: set[str] = field(default_factory=set)
    results: dict[str, dict[str, Any]] = field(default_factory=dict)

    def note(self, entry: dict[str, Any]) -> None:
        if "cases" in entry:
            vars(self).update(entry)
        elif "case" in entry:
            self.results[entry["case"]] = entry
        else:
            [(step, name)] = entry.items()
            getattr(self, step).add(name)

    def waiting(self) -> int:
        return 1 if self.cases is None else len(self.cases) - len(self.started)

    def counts(self) -> Counter[str]:
        left_out = {"outcome": "left out"}
        return Counter(self.results.get(case, left_out)["outcome"] for case in self.cases or ())

    def has_failed(self) -> bool:
        return bool(self.trouble or self.counts()["wrong"] or self.counts()["failed"])

    def facts(self) -> dict[str, Any]:
        return {key: sorted(v) if isinstance(v, set) else v for key, v in vars(self).items()}


def _row(library: Library) -> list[object]:
    share = f"{len(library.ran) / len(library.launched):.1%}" if library.launched else ""
    kernels = len(library.defined), len(library.launched), len(library.ran), share
    return [library.name, library.version, *kernels, *map(library.counts().__getitem__, OUTCOMES)]


def text(libraries: list[Library]) -> str:
    lines = []
    for library in libraries:
        if library.trouble:
            lines.append(f"{library.name} can't be imported: {library.trouble}")
        for case, result in sorted(library.results.items()):
            if result["outcome"] not in ("right", "unchecked"):
                lines.append(f"{library.name}: {case}: {result['outcome']}")
                lines.append(textwrap.indent(result["detail"], "    "))
        if stopped := sorted(library.launched - library.ran):
            lines.append(f"{library.name}: launched, and never ran: {', '.join(stopped)}")
    names = ["library", "version", "kernels", "launched", "ran", "of launched"]
    names += [f"cases {OUTCOMES[0]}", *OUTCOMES[1:]]
    table = [names, ["---"] * len(names), *map(_row, libraries)]
    return "\n".join([*lines, "", *(f"| {' | '.join(map(str, row))} |" for row in table)])
