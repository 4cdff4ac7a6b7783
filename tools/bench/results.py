"""What a run has measured, and its JSON file."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# "gpu", which may be None, its "memory", "cpu" and "versions".
Machine = dict[str, Any]
# "error" alone. Or "microseconds" and "is_right", and where they apply the "share" of copy
# bandwidth, "tflops", the "mapping", and the tuner's "trials".
Cell = dict[str, Any]


def failure(error: BaseException) -> Cell:
    return {"error": f"{type(error).__name__}: {error}"[:500]}


@dataclass
class Row:
    section: str
    group: str
    dtype: str = ""
    size: str = ""
    width: int = 0
    cells: dict[str, Cell] = field(default_factory=dict)

    def value(self, column: str, quantity: str = "microseconds") -> float | None:
        """Only a right result has one."""
        cell = self.cells.get(column, {})
        return cell[quantity] if cell.get("is_right") else None


@dataclass
class Results:
    machine: Machine
    copy_bandwidth: float = 0.0
    # The wall time of each part of the run.
    seconds: dict[str, float] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)

    def title(self) -> str:
        if not self.machine["gpu"]:
            return str(self.machine["cpu"])
        return f"{self.machine['gpu']}, copy {self.copy_bandwidth / 1e9:.0f} GB/s"

    def of(self, section: str) -> list[Row]:
        return [row for row in self.rows.values() if row.section == section]

    def faults(self) -> list[tuple[str, str, str]]:
        """The case, the column and the cause of each cell that failed or is wrong."""
        return [
            (name, column, cell.get("error", "outside the tolerance"))
            for name, row in self.rows.items()
            for column, cell in row.cells.items()
            if not cell.get("is_right")
        ]

    def save(self, path: Path) -> None:
        """One line a case. The file is whole whenever the run is killed."""
        head = json.dumps({name: value for name, value in vars(self).items() if name != "rows"})
        rows = [f"{json.dumps(name)}: {json.dumps(vars(row))}" for name, row in self.rows.items()]
        partial = path.with_suffix(".partial")
        partial.write_text(head[:-1] + ', "rows": {\n' + ",\n".join(rows) + "\n}}\n")
        partial.replace(path)

    @staticmethod
    def load(paths: Sequence[Path]) -> Results:
        """Joins runs on one model of GPU. A later run's cell replaces an earlier one's."""
        joined = None
        for path in paths:
            try:
                run = Results(**json.loads(path.read_text()))
                rows = {name: Row(**row) for name, row in run.rows.items()}
                gpu = run.machine["gpu"]
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise ValueError(f"{path} doesn't hold a run's results: {error}") from None
            joined = joined or Results(run.machine, run.copy_bandwidth)
            if gpu != joined.machine["gpu"]:
                raise ValueError(f"{path} is from another GPU, {gpu}")
            joined.seconds |= run.seconds
            for name, row in rows.items():
                joined.rows.setdefault(name, row).cells |= row.cells
        assert joined
        return joined
