"""Lists and tables as text for people."""

from collections.abc import Sequence


def listing(items: Sequence[object], most: int = 5) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + more


def aligned(rows: list[list[str]], n_left: int) -> str:
    """A table whose first columns are text, and whose others are numbers."""
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<" * n_left + ">" * len(widths)
    lines = (map("{:{}{}}".format, row, sides, widths) for row in rows)
    return "\n".join("  ".join(cells).rstrip() for cells in lines)
