"""What a respelt loop nest computes, before any choice of items or loops: its axes, its arrays and its reads.

The output has the axes i and j, or i alone. The axes k and u, where there are any, are summed over.
"""
from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from context import Dice

EXTENTS = {"i": "n", "j": "m", "k": "p", "u": "r"}
Values = Mapping[str, int]


def group(expression: str) -> str:
    """The expression, safe as an operand."""
    outline = expression
    while (simpler := re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "_", outline)) != outline:
        outline = simpler
    return expression if re.fullmatch(r"[\w.]+", outline) else f"({expression})"


def plus(left: str, right: str) -> str:
    """Neither operand may have an operator that binds more loosely than `+`, outside brackets."""
    return left if right == "0" else right if left == "0" else f"{left} + {right}"


def minus(left: str, right: str) -> str:
    return left if right == "0" else f"{left} - {group(right)}"


def times(left: str, right: str) -> str:
    if "0" in (left, right):
        return "0"
    return left if right == "1" else right if left == "1" else f"{group(left)} * {group(right)}"


class Choices(Dice):
    """The dice, the names, and the numbers that a program is given anew in each round."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.type = self.weighted({"int": 3, "long": 1, "float": 3, "double": 3})
        self.mischief = self.one_of(0, 0, .1, .1, .3)  # how often a spelling is a near miss
        self.oddness = self.one_of(.1, .3, .3, .8)  # how often a loop is other than `for (x = lo; x < hi; x++)`
        self.faulty = self.chance(.2)  # an item may throw
        self.parameters: dict[str, Callable[[Values], int]] = {}
        self.tables: dict[str, str] = {}  # int arrays, with the Java that makes them
        self.shifts: dict[str, str] = {}  # for each number that is a power of two, its logarithm
        self._names = 0

    def name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def parameter(self, prefix: str, value: Callable[[Values], int]) -> str:
        """`value` sees the round's extents, and its earlier parameters."""
        self.parameters[name := self.name(prefix)] = value
        return name

    def number(self, prefix: str, *options: int) -> str:
        """One of the options: as a literal, or as a parameter that differs from round to round."""
        if self.chance(.5):
            return self.parameter(prefix, lambda _: self.pick(options))
        value = self.pick(options)
        if value & value - 1 == 0:
            self.shifts[str(value)] = str(value.bit_length() - 1)
        return str(value)

    def scaled(self, value: str, factor: str) -> str:
        if factor in self.shifts and value != "0" and self.chance(.6):
            return f"({group(value)} << {self.shifts[factor]})"
        return times(*self.random.sample([value, factor], 2)) if self.chance(.2) else times(value, factor)

    def divided(self, value: str, divisor: str) -> tuple[str, str]:
        """The quotient and the remainder of a number that is not negative."""
        by = group(divisor)
        if divisor in self.shifts and self.chance(.8):
            return f"{value} {self.one_of('>>', '>>>')} {self.shifts[divisor]}", f"{value} & {by} - 1"
        return self.weighted({(f"{value} / {by}", f"{value} % {by}"): 5,
                              (f"{value} / {by}", f"{value} - {value} / {by} * {by}"): 2,
                              (f"Math.floorDiv({value}, {divisor})", f"Math.floorMod({value}, {divisor})"): 1})


@dataclass(frozen=True)
class Extent:
    """The length that the sum of some axes, plus up to `margin`, needs."""

    axes: str
    margin: int = 0

    def java(self) -> str:
        spare = self.margin + 1 - len(self.axes)
        return " + ".join(EXTENTS[axis] for axis in self.axes) + (f" {'+-'[spare < 0]} {abs(spare)}" if spare else "")

    def value(self, values: Values) -> int:
        return sum(values[EXTENTS[axis]] - 1 for axis in self.axes) + self.margin + 1


@dataclass(frozen=True)
class Array:
    name: str
    shape: tuple[Extent, ...]
    jagged: bool
    stride: str  # between the rows of a flat matrix

    def type(self, element: str) -> str:
        return element + "[]" * (1 + self.jagged)

    def made(self, element: str) -> str:
        """The Java that makes it."""
        sizes = [extent.java() for extent in self.shape]
        call = f"jagged({', '.join(sizes)})" if self.jagged else f"flat({times(sizes[0], self.stride)})"
        return f"({self.type(element)}) t.{call}"


@dataclass(frozen=True)
class Subscript:
    template: str  # with `{i}` for the axis i
    slope: int = 1  # the same for each of its axes; 0 if it is not linear

    @property
    def axes(self) -> set[str]:
        return set(re.findall(r"{(\w)}", self.template))


@dataclass(frozen=True)
class Access:
    array: Array
    subscripts: tuple[Subscript, ...]

    @property
    def axes(self) -> set[str]:
        return set().union(*(subscript.axes for subscript in self.subscripts))

    @property
    def is_linear(self) -> bool:
        """Whether a cursor can follow it."""
        return not self.array.jagged and all(subscript.slope for subscript in self.subscripts)

    def at(self, axes: Mapping[str, str]) -> list[str]:
        return [subscript.template.format_map(axes) for subscript in self.subscripts]

    def index(self, axes: Mapping[str, str]) -> str:
        """Into a flat array."""
        *row, column = self.at(axes)
        return plus(times(row[0], self.array.stride), column) if row else column

    def slope(self, axis: str) -> str:
        """How far the index into a flat array moves for one step along an axis."""
        total = "0"
        for subscript, unit in zip(self.subscripts[::-1], ("1", self.array.stride)):
            if axis in subscript.axes:
                total = plus(total, unit if subscript.slope > 0 else f"-{group(unit)}")
        return total


@dataclass(frozen=True)
class Problem:
    axes: str
    shared_out: str  # the axes on which items differ
    target: Access | None  # without one, each item returns a number
    reads: tuple[Access, ...]

    @property
    def output_axes(self) -> str:
        return "".join(axis for axis in self.axes if axis in "ij")

    @property
    def accesses(self) -> tuple[Access, ...]:
        return self.reads + ((self.target,) if self.target else ())

    @property
    def arrays(self) -> dict[str, Array]:
        return {access.array.name: access.array for access in self.accesses}

    def may_overrun(self, axis: str) -> bool:
        """Whether going past an axis's end never reaches another item's cells, as a flat matrix's row does."""
        target = self.target
        return not target or target.array.jagged or axis not in target.axes - target.subscripts[0].axes


def _array(g: Choices, name: str, shape: Iterable[Extent], jagged: bool) -> Array:
    extents = tuple(shape)
    if len(extents) == 1:
        return Array(name, extents, False, "1")
    stride = extents[1].java()
    if g.chance(.15):
        stride = g.parameter("stride", lambda values: extents[1].value(values) + g.one_of(0, 0, 1, 3))
    return Array(name, extents, jagged if g.chance(.85) else not jagged, stride)


def _subscript(g: Choices, extent: Extent, may_mirror: bool) -> Subscript:
    if len(extent.axes) == 1 and not extent.margin and may_mirror and g.chance(.08):
        return Subscript(f"{extent.java()} - 1 - {{{extent.axes}}}", -1)
    return Subscript(plus(" + ".join(f"{{{axis}}}" for axis in extent.axes), str(g.between(0, extent.margin))))


def _accesses(g: Choices, name: str, shape: str, jagged: bool) -> list[Access]:
    """In a shape, `ik j` stands for [i + k][j], and `i+ j+` for several neighbours of [i][j]."""
    words = shape.split()[::-1 if g.chance(.3) else 1]
    array = _array(g, name, (Extent(word.rstrip("+"), 2 * word.count("+")) for word in words), jagged)
    return [Access(array, tuple(_subscript(g, extent, name != "c") for extent in array.shape))
            for _ in range(g.between(2, 4) if "+" in shape else 1)]


def _own_read(g: Choices, target: Access, axes: str, shared_out: str) -> Access:
    """A read of one of the item's own cells: in the output, or in an array that some rounds make an alias of it."""
    def moved(subscript: Subscript) -> Subscript:
        axis, = subscript.axes
        x, extent = f"{{{axis}}}", EXTENTS[axis]
        if axis in shared_out:
            return subscript
        options = [f"Math.max({x} - 1, 0)", f"({x} == 0 ? 0 : {x} - 1)", f"Math.min({x} + 1, {extent} - 1)", "0",
                   *[f"{{k}} % {extent}"] * 2 * ("k" in axes)]
        return Subscript(f"{extent} - 1 - {x}", -1) if g.chance(.15) else Subscript(g.pick(options), 0)

    c = target.array
    return Access(Array(g.one_of("c", "d"), c.shape, c.jagged, c.stride), tuple(map(moved, target.subscripts)))


def choose_problem(g: Choices) -> Problem:
    """A product, a convolution, a window along rows, a stencil, a scan or a matrix-vector product."""
    axes, first, second = g.weighted({
        ("ijk", "i k", "k j"): 8, ("ijku", "ik ju", "k u"): 2.5, ("ijk", "i jk", "k"): 1, ("ij", "i+ j+", "i j"): 1.5,
        ("ij", "i j", "j"): 1.5, ("ik", "i k", "k"): 2, ("ik", "ik", "k"): .5, ("iku", "ik u", "k u"): .5})
    for axis in axes:
        if g.chance(.2):
            g.shifts[EXTENTS[axis]] = f"{EXTENTS[axis]}Shift"
    shared_out = g.weighted({"i": 5, "j": 1.5, "ij": 4}) if "j" in axes else "i"
    jagged = g.chance(.45)
    reads = _accesses(g, "a", first, jagged) + _accesses(g, "b", second, jagged)
    if g.chance(.1):
        return Problem(axes, shared_out, None, tuple(dict.fromkeys(reads)))
    target, = _accesses(g, "c", "i j" if "j" in axes else "i", jagged)
    if g.chance(.4 if axes == "ij" else g.mischief):
        reads.append(_own_read(g, target, axes, shared_out))
    return Problem(axes, shared_out, target, tuple(dict.fromkeys(reads)))
