"""Shares a problem's axes out among a stream's items, and cuts what is left to each item into loops.

No two items get the same cell of the output, and a loop stays within the span that it was cut from. So blocks overlap
only within an item, or where nothing is written. The one exception is a faulty program, which may go past the end of an
axis where Problem.may_overrun says that this is no race.
"""
from __future__ import annotations

from dataclasses import dataclass, replace

from problems import EXTENTS, Choices, Problem, group, minus, plus, times

BLOCKS = (1, 2, 3, 4, 4, 5, 7, 8, 8, 16, 16, 24, 32, 64)
SHARES = (1, 2, 2, 3, 4, 7, 8, 16, 50)
MAX_INT = 2**31 - 1


@dataclass(frozen=True)
class Span:
    """The values from `lo`, in steps, that are below `hi`. All three are Java."""

    lo: str
    hi: str
    step: str = "1"
    ordered: bool = True  # lo <= hi
    nonempty: bool = False
    ends_axis: bool = False
    caps: tuple[str, ...] = ()  # two numbers, if hi is their minimum

    @property
    def length(self) -> str:
        return minus(self.hi, self.lo)


@dataclass(frozen=True)
class Loop:
    """A loop over blocks, or over the points of one axis or of two that are fused."""

    counter: str
    span: Span
    axes: str
    over_points: bool
    descending: bool = False
    opening: str = ""  # declarations that start its body


@dataclass(frozen=True)
class Part:
    """What an item gets of one axis, or of two that are fused: a point, or the loops that visit its share."""

    number: str  # the variable that says which part
    count: str
    opening: str
    point: str = ""
    loops: tuple[Loop, ...] = ()


@dataclass(frozen=True)
class Schedule:
    items: str
    opening: str  # declarations that start an item, which is called `item`
    points: dict[str, str]  # the axes that have one value in an item
    loops: tuple[Loop, ...]  # from the outermost


def decode(g: Choices, axes: str, point: str) -> tuple[str, dict[str, str]]:
    """The declarations that take a point apart, and each axis's variable."""
    if len(axes) == 1:
        return "", {axes: point}
    names = {axis: g.name(axis) for axis in axes}
    values = g.divided(point, EXTENTS[axes[1]])
    return "".join(f"int @{names[axis]} = {value};\n" for axis, value in zip(axes, values)), names


def _whole(axes: str) -> Span:
    return Span("0", " * ".join(EXTENTS[axis] for axis in axes), nonempty="k" not in axes, ends_axis=True)


class Scheduler:
    def __init__(self, g: Choices, problem: Problem) -> None:
        self.g, self.problem = g, problem

    def _width(self, size: str, may_overlap: bool) -> str:
        """How much a block covers, when blocks start `size` apart."""
        g = self.g
        if not g.chance(g.mischief):
            return size
        if g.chance(.5):
            return g.one_of(f"{size} - 1", *[f"{size} + 1", f"2 * {size}"] * may_overlap)
        return g.parameter("width", lambda values: (int(size) if size.isdigit() else values[size])
                           + g.one_of(0, 0, -1, int(may_overlap)))

    def _block(self, axes: str, within: Span, start: str, width: str, nonempty: bool) -> tuple[str, Span]:
        """The block from `start`, and the declarations that it needs. `start` is not past `within`'s end."""
        g, hi = self.g, within.hi
        opening = ""
        if not start.isalnum() and g.chance(.6):
            opening, start = f"int @{(name := g.name('from'))} = {start};\n", name
        end = plus(start, width)
        if g.faulty and within.ends_axis and len(axes) == 1 and self.problem.may_overrun(axes) and g.chance(.3):
            return opening, Span(start, end, nonempty=nonempty)
        if g.chance(g.mischief / 4):
            return opening, g.one_of(Span(f"{start} + 1", f"Math.min({end}, {hi})", ordered=False),
                                     Span(start, f"Math.min({end}, {hi} - 1)", ordered=False))
        clamped = g.weighted({f"Math.min({end}, {hi})": 4, f"Math.min({hi}, {end})": 3,
                              f"({end} < {hi} ? {end} : {hi})": 1, f"({end} > {hi} ? {hi} : {end})": .5,
                              f"{start} + Math.min({width}, {minus(hi, start)})": 1.5})
        if g.chance(.5):
            return opening, Span(start, clamped, nonempty=nonempty, caps=(end, hi))
        to = g.name("to")
        declaration = g.weighted({f"int @{to} = {clamped};\n": 4,
                                  f"int @{to} = {end};\nif ({to} > {hi}) {to} = {hi};\n": 1})
        return opening + declaration, Span(start, to, nonempty=nonempty)

    def _numbered_blocks(self, axes: str, span: Span, number: str, may_overlap: bool) -> tuple[str, str, Span]:
        """How many blocks there are, and the declarations and the span of the one with this number."""
        g, length = self.g, span.length
        size = g.number("block", *BLOCKS)
        counts = {f"({length} + {size} - 1) / {size}": 5, f"{group(length)} / {size}": 3 * g.mischief}
        if span.nonempty:
            counts[f"({length} - 1) / {size} + 1"] = 1
        if size in g.shifts:
            counts[f"({length} + {size} - 1 >> {g.shifts[size]})"] = 2
        has_spare = span.ordered and g.chance(.08)
        count = f"{group(length)} / {size} + 1" if has_spare else g.weighted(counts)
        width = self._width(size, may_overlap)
        start = plus(span.lo, g.scaled(number, size))
        return (count, *self._block(axes, span, start, width, width == size and not has_spare))

    def _blocked(self, axes: str, span: Span) -> tuple[Loop, Span]:
        """A loop over the blocks of a span, and the span of one of them."""
        g = self.g
        counter, descending = g.name(axes * 2), g.chance(g.oddness / 5)
        if g.chance(.3):
            count, opening, inner = self._numbered_blocks(axes, span, counter, True)
            return Loop(counter, Span("0", count, ordered=span.ordered), axes, False, descending, opening), inner
        if span.lo == "0" and g.chance(.05):
            size = g.parameter("block", lambda _: g.one_of(8, MAX_INT, MAX_INT - 1, 2**30))
            inner = Span(counter, f"Math.min({counter} + {size}, {span.hi})", nonempty=True)
            return Loop(counter, replace(span, step=size, ends_axis=False), axes, False), inner
        size = g.number("block", *BLOCKS)
        width = self._width(size, True)
        opening, inner = self._block(axes, span, counter, width, width == size)
        return Loop(counter, replace(span, step=size, ends_axis=False), axes, False, descending, opening), inner

    def _loops(self, axes: str, span: Span, blocking: float) -> tuple[Loop, ...]:
        """Loops that visit a span, from the outermost. `blocking` is the chance that there are several."""
        g = self.g
        if span.step == "1" and g.chance(blocking):
            outer, inner = self._blocked(axes, span)
            return (outer, *self._loops(axes, inner, blocking / 5))
        if span.step == "1" and g.chance(g.mischief / 4):
            span = replace(span, step=g.number("step", 1, 2, 3), ends_axis=False)
        return (Loop(g.name(axes), span, axes, True, g.chance(g.oddness / 4)),)

    def _share(self, axes: str, number: str, shares: str) -> tuple[str, Span]:
        """One thread's share of the axes, and the declarations that it needs."""
        g, n = self.g, group(_whole(axes).hi)
        each, rounded_up = f"({n} / {shares})", f"(({n} + {shares} - 1) / {shares})"
        kind = g.weighted({"even": 3, "long": 1, "rounded up": 3, "last": 2, "spread": 1, "table": 1, "cyclic": 2,
                           "short": 4 * g.mischief})
        if kind == "cyclic":
            return "", Span(number, n, shares, ordered=False)
        if kind == "table":
            g.tables[cuts := g.name("cuts")] = f"t.cuts({shares}, {n})"
            lo, hi = f"{cuts}[{number}]", f"{cuts}[{number} + 1]"
        else:
            lo, hi = {
                "even": (f"{number} * {n} / {shares}", f"({number} + 1) * {n} / {shares}"),
                "long": (f"(int) ((long) {number} * {n} / {shares})", f"(int) (({number} + 1L) * {n} / {shares})"),
                "rounded up": (f"{number} * {rounded_up}", f"Math.min({n}, ({number} + 1) * {rounded_up})"),
                "last": (f"{number} * {each}", f"({number} == {shares} - 1 ? {n} : ({number} + 1) * {each})"),
                "spread": (f"{number} * {each} + Math.min({number}, {n} % {shares})",
                           f"({number} + 1) * {each} + Math.min({number} + 1, {n} % {shares})"),
                "short": (f"{number} * {each}", f"({number} + 1) * {each}")}[kind]
        if not self.problem.target and g.chance(g.mischief):
            hi = f"Math.min({hi} + 1, {n})"
        if g.chance(.3):
            return "", Span(lo, hi, ordered=kind != "rounded up")
        first, end = g.name("from"), g.name("to")
        return f"int @{first} = {lo}, @{end} = {hi};\n", Span(first, end, ordered=kind != "rounded up")

    def _part(self, axes: str, kind: str, blocking: float) -> Part:
        g, whole = self.g, _whole(axes)
        number = g.name(axes if kind == "point" else kind)
        if kind == "point":
            if not g.chance(g.oddness / 4):
                return Part(number, whole.hi, "", number)
            count, value = g.weighted({(whole.hi, f"{whole.hi} - 1 - {number}"): 1,
                                       (f"({whole.hi} + 1) / 2", f"2 * {number}"): 5 * g.mischief})
            return Part(number, count, f"int @{(point := g.name(axes))} = {value};\n", point)
        if kind == "block":
            count, opening, span = self._numbered_blocks(axes, whole, number, not self.problem.target)
            return Part(number, count, opening, loops=self._loops(axes, span, blocking / 4))
        shares = g.number("threads", *SHARES)
        if g.chance(.12):
            size, start = g.number("block", *BLOCKS), g.name(axes * 2)
            opening, span = self._block(axes, whole, start, size, True)
            cyclic = Loop(start, Span(times(number, size), whole.hi, times(shares, size), ordered=False), axes, False,
                          opening=opening)
            return Part(number, shares, "", loops=(cyclic, *self._loops(axes, span, 0)))
        opening, span = self._share(axes, number, shares)
        return Part(number, shares, opening, loops=self._loops(axes, span, blocking))

    def _dimensions(self, axes: str, fusing: float) -> list[str]:
        """Two axes are sometimes fused into one."""
        order = axes[::-1] if self.g.chance(.2) else axes
        return [order] if len(axes) == 2 and self.g.chance(fusing) else list(order)

    def _interleaved(self, chains: list[tuple[Loop, ...]]) -> tuple[Loop, ...]:
        """Keeps each chain's order. Mostly, the loops over blocks come first, and the axes are in the usual order."""
        g = self.g
        if g.chance(.45):
            g.random.shuffle(chains)
        if g.chance(.75):
            blocks = [chain[:-1] for chain in g.random.sample(chains, len(chains))]
            return (*(loop for chain in blocks for loop in chain), *(chain[-1] for chain in chains))
        turns = [index for index, chain in enumerate(chains) for _ in chain]
        g.random.shuffle(turns)
        rests = [iter(chain) for chain in chains]
        return tuple(next(rests[turn]) for turn in turns)

    def schedule(self) -> Schedule:
        g, problem = self.g, self.problem
        blocking = g.one_of(0, 0, .4, .9)
        kinds = {"point": 5, "block": 3, "share": 2.5}
        kind = g.weighted(kinds)
        shared = self._dimensions(problem.shared_out, .35)
        parts = [self._part(axes, kind if g.chance(.8) else g.weighted(kinds), blocking) for axes in shared]
        numbers = g.divided("item", parts[1].count) if len(parts) == 2 else ("item",)
        opening = "".join(f"int @{part.number} = {number};\n{part.opening}" for part, number in zip(parts, numbers))
        points: dict[str, str] = {}
        for axes, part in zip(shared, parts):
            if part.point:
                declarations, names = decode(g, axes, part.point)
                opening += declarations
                points |= names
        own = [axis for axis in problem.output_axes if axis not in problem.shared_out]
        own += self._dimensions(problem.axes[len(problem.output_axes):], .2)
        chains = [part.loops for part in parts if part.loops]
        chains += [self._loops(axes, _whole(axes), blocking) for axes in own]
        items = parts[0].count if len(parts) == 1 else times(parts[0].count, parts[1].count)
        return Schedule(items, opening, points, self._interleaved(chains))
