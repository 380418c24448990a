#!/usr/bin/env python3
"""Draws the README's chart from the tables in docs/benchmarks.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
SERIES = [("#2a7ab9", "cpu: two AVX-512 cores"), ("#e08214", "cuda: an H100, against 16 cores")]
LEFT, TOP, ROW, BAR, DECADE = 130, 44, 28, 11, 270


def offset(speed_up: float) -> int:
    """The axis is logarithmic, and starts at the JVM's speed."""
    return round(DECADE * math.log10(speed_up))


def main() -> None:
    """Each compute-bound workload has a row in both tables."""
    speed_ups: dict[str, list[str]] = {}
    for name, figure in re.findall(r"^\| (\w+) \| [\d.]+ \| [\d.]+ \(([\d.]+)x\)", (DOCS / "benchmarks.md").read_text(),
                                   re.MULTILINE):
        speed_ups.setdefault(name, []).append(figure)
    bottom = TOP + ROW * len(speed_ups)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{bottom + 24}" font-family="sans-serif" '
             'font-size="12">', '<rect width="100%" height="100%" fill="white"/>']
    for column, (colour, label) in enumerate(SERIES):
        parts.append(f'<text x="{LEFT + 320 * column}" y="22" fill="{colour}" font-weight="bold">{label}</text>')
    for tick in (1, 2, 5, 10, 20, 50, 100):
        x = LEFT + offset(tick)
        parts.append(f'<path d="M{x} {TOP - 6}V{bottom}" stroke="#ddd"/>'
                     f'<text x="{x}" y="{bottom + 14}" text-anchor="middle">{tick}x</text>')
    for row, (name, figures) in enumerate(sorted(speed_ups.items(), key=lambda item: -float(item[1][1]))):
        parts.append(f'<text x="{LEFT - 8}" y="{TOP + ROW * row + 15}" text-anchor="end">{name}</text>')
        for column, figure in enumerate(figures):
            y, width = TOP + ROW * row + BAR * column, offset(float(figure))
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{width}" height="{BAR - 1}" fill="{SERIES[column][0]}"/>'
                         f'<text x="{LEFT + width + 4}" y="{y + 9}" font-size="10">{figure}x</text>')
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
