#!/usr/bin/env python3
"""Draws the README's chart from the table of real programs in docs/benchmarks.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
SERIES = [("#2a7ab9", "Two cores"), ("#e08214", "Sixteen cores and an H200")]
LEFT, ORIGIN, TOP, ROW, BAR, DECADE = 230, 300, 44, 28, 11, 380
# A row's name, and its two figures from an empty cache.
FIGURES = re.compile(r"^\| \**([\w -]+)\** \| ([\d.]+)x (?:\| [\d.]+x ){2}\| ([\d.]+)x ", re.MULTILINE)


def position(speed_up: float) -> int:
    """The axis is logarithmic, and bars start at the JVM's speed."""
    return ORIGIN + round(DECADE * math.log10(speed_up))


def main() -> None:
    """Draws the rows that have figures for both machines."""
    rows = FIGURES.findall((DOCS / "benchmarks.md").read_text())
    bottom = TOP + ROW * len(rows)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{bottom + 24}" font-family="sans-serif" '
             'font-size="12">', '<rect width="100%" height="100%" fill="white"/>']
    for column, (colour, label) in enumerate(SERIES):
        parts.append(f'<text x="{ORIGIN + 120 * column}" y="22" fill="{colour}" font-weight="bold">{label}</text>')
    for tick in (0.7, 1, 2, 5, 10):
        parts.append(f'<path d="M{position(tick)} {TOP - 6}V{bottom}" stroke="#ddd"/>'
                     f'<text x="{position(tick)}" y="{bottom + 14}" text-anchor="middle">{tick}x</text>')
    for row, (name, *figures) in enumerate(rows):
        parts.append(f'<text x="{LEFT - 8}" y="{TOP + ROW * row + 15}" text-anchor="end">{name}</text>')
        for column, figure in enumerate(figures):
            y = TOP + ROW * row + BAR * column
            left, right = sorted((ORIGIN, position(float(figure))))
            parts.append(f'<rect x="{left}" y="{y}" width="{right - left}" height="{BAR - 1}" '
                         f'fill="{SERIES[column][0]}"/>'
                         f'<text x="{right + 4}" y="{y + 9}" font-size="10">{figure}x</text>')
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
