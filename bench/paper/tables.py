"""Tables of results, as Markdown and as JSON."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

Cell = float | tuple[float, float] | None  # a figure, a mean with its deviation, or a blank


@dataclass(frozen=True)
class Table:
    """`rows[row][column]` is a cell. Rows and columns keep the order of their first appearance."""

    title: str
    rows: dict[str, dict[str, Cell]]
    decimals: int = 2

    def __str__(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row))
        lines = [["", *columns], ["---"] * (len(columns) + 1)]
        for name, row in self.rows.items():
            lines.append([name, *(self._text(row.get(column)) for column in columns)])
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        body = ("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
        return "\n".join([self.title, "", *body])

    def _text(self, cell: Cell) -> str:
        if cell is None:
            return ""
        return " ± ".join(f"{value:.{self.decimals}f}" for value in np.atleast_1d(cell))


def spread(values: ArrayLike) -> Cell:
    """The mean and the sample deviation of several runs, or the value of a single one."""
    mean = float(np.mean(values))
    return (mean, float(np.std(values, ddof=1))) if np.size(values) > 1 else mean


def save(tables: list[Table], stem: Path) -> None:
    stem.with_suffix(".md").write_text("\n\n".join(map(str, tables)) + "\n", encoding="utf-8")
    stem.with_suffix(".json").write_text(json.dumps([asdict(table) for table in tables], indent=1))
