"""The data that a whole program's steps share, and the rules that keep its streams free of races.

Each name below is a slot. No array is in two tidy slots, or twice in one, so the host may only exchange or replace
those. A loose slot may hold the arrays of any slot but a sheet.

A step is given t < STEPS, and works on columns [lo, w) and rows [lo, h). Every array has STEPS + 1 more columns and
rows than w and h can reach, so an index may be moved by t + 1.
"""
import re
from dataclasses import dataclass

VECTORS, GRIDS, SHEETS = ("a", "b", "c"), ("p", "q"), ("f", "g")
LOOSE = ("u", "z")
TABLES = (*GRIDS, *SHEETS, "cube", "cells")  # the tidy slots that have rows

# By name: its type and first value. Each refers only to earlier ones. `$` is the element type, and `#` the sheets'.
SLOTS = {
    **{name: ("$[]", "row()") for name in (*VECTORS, "u")},
    **{name: ("$[][]", "grid()") for name in (*GRIDS, "z")},
    **{name: ("#[]", "sheet()") for name in SHEETS},
    "cube": ("$[][][]", "Stream.generate(() -> grid()).limit(STEPS + 1).toArray($[][][]::new)"),
    "cells": ("Cell[]", "Stream.generate(() -> new Cell(row())).limit(ROWS).toArray(Cell[]::new)"),
    "order": ("int[]", "Trace.permutation(W)"),
    "done": ("int[]", "new int[ROWS * pitch]"),
    "counter": ("AtomicLong", "new AtomicLong()"),
    "adder": ("LongAdder", "new LongAdder()"),
    "bins": ("AtomicIntegerArray", "new AtomicIntegerArray(16)"),
}
SCALARS = ("lo", "w", "h", "k", "pitch", "bad", "epoch")


@dataclass(frozen=True)
class Types:
    element: str
    sheet: str

    def fill(self, template: str) -> str:
        return template.replace("$", self.element).replace("#", self.sheet)


def mentioned(java: str, names: tuple[str, ...] = tuple(SLOTS)) -> list[str]:
    """Those of the names that the text uses as variables."""
    words = set(re.findall(r"(?<![.\w])\w+", java))
    return [name for name in names if name in words]


def element(slot: str, row: str, column: str, layer: str = "t") -> str:
    if slot in (*VECTORS, "u"):
        return f"{slot}[{column}]"
    if slot in SHEETS:
        return f"{slot}[({row}) * pitch + {column}]"
    return {"cube": f"cube[{layer}][{row}]", "cells": f"cells[{row}].items"}.get(slot, f"{slot}[{row}]") + f"[{column}]"
