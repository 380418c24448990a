"""Tables and numbers in Markdown."""

import math
from collections.abc import Sequence

Row = list[str]

MISSING = "-"


def section(title: str, legend: str, head: Row, rows: Sequence[Row]) -> str:
    """A titled table with aligned columns, or nothing if it has no rows."""
    if not rows:
        return ""
    widths = [max(map(len, column)) for column in zip(head, *rows)]
    lines = ["| " + " | ".join(text.ljust(width) for text, width in zip(row, widths)) + " |"
             for row in [head, ["-" * width for width in widths], *rows]]
    return "\n".join([f"## {title}", "", legend, "", *lines, "", ""])


def number(value: float | None, unit: str = "") -> str:
    """At least three significant digits, without an exponent."""
    if value is None:
        return MISSING
    decimals = max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0
    return f"{value:.{decimals}f}{unit}"
