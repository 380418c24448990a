"""Writes one item of a respelt loop nest: the schedule's loops, with cursors, hoisted reads and sums among them."""
from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import headers
from problems import EXTENTS, Access, Choices, Extent, Problem, group, minus, plus, times
from schedules import Loop, Schedule, decode
from tree import FIXED, Node, block, node, statement, text

TOTAL = "sum"
# `#` stands for the element type.
ACCESSORS = """static # get(#[][] rows, int row, int column) {
return rows[row][column];
}

static # get(#[] cells, int stride, int row, int column) {
if (column < 0 || column >= stride) throw new IllegalArgumentException("no column " + column);
return cells[row * stride + column];
}

"""


@dataclass(frozen=True)
class Place:
    """What the code at one point can use."""

    axes: Mapping[str, str]
    held: Mapping[Access, str] = field(default_factory=dict)  # elements that are in locals
    rows: Mapping[Access, str] = field(default_factory=dict)  # likewise rows of jagged arrays
    indices: Mapping[Access, str] = field(default_factory=dict)  # likewise indices into flat ones
    carried: Mapping[Access, str] = field(default_factory=dict)  # cursors that the next loop is to move
    has_total: bool = False


@dataclass
class Trimmings:
    """The fixed text around a loop's body, and the cursor that could be the loop's counter."""

    before: str = ""
    top: str = ""
    bottom: str = ""
    driver: tuple[str, str] | None = None


def _advance(cursor: str, delta: str) -> str:
    return "" if delta == "0" else f"{cursor}++;\n" if delta == "1" else f"{cursor} += {delta};\n"


def _delta(access: Access, loop: Loop) -> str:
    """How far one trip moves a cursor."""
    forwards = times(access.slope(loop.axes), loop.span.step)
    return f"-{group(forwards)}" if loop.descending else forwards


def _is_along_one_axis(loop: Loop) -> bool:
    return loop.over_points and len(loop.axes) == 1


class Writer:
    """A level is a count of enclosing loops. The local sum is declared at one level, and stored at that or a deeper."""

    def __init__(self, g: Choices, problem: Problem, schedule: Schedule) -> None:
        self.g, self.problem, self.schedule, self.loops = g, problem, schedule, schedule.loops
        self.cursors = g.one_of(0, 0, .5, 1)  # how often a flat array is reached through one
        self.hoisting = g.one_of(0, .3, .8)
        self.accessors = g.chance(.12)
        depth = len(self.loops)
        cell_level = max((level + 1 for level, loop in enumerate(self.loops) if self._is_output(loop)), default=0)
        self.sum_level = self.store_level = self.sweep_level = -1
        if not problem.target:
            self.sum_level = 0
        elif g.chance(.65 if cell_level < depth else .15):
            self.store_level = g.between(cell_level, depth) if g.chance(.15) else cell_level
            is_running = cell_level == depth or g.chance(g.mischief / 2)
            self.sum_level = g.between(0, self.store_level) if is_running else self.store_level
        elif g.chance(.5):
            self.sweep_level = next((level for level, loop in enumerate(self.loops) if not self._is_output(loop)), -1)

    def _is_output(self, loop: Loop) -> bool:
        return loop.axes[0] in self.problem.output_axes

    def _element(self, access: Access, at: Place) -> str:
        g, array = self.g, access.array
        if access in at.indices:
            return f"{array.name}[{at.indices[access]}]"
        if len(access.subscripts) == 1:
            return f"{array.name}[{access.index(at.axes)}]"
        row, column = access.at(at.axes)
        if array.jagged:
            return f"{at.rows.get(access, f'{array.name}[{row}]')}[{column}]"
        start = g.scaled(row, array.stride)
        return f"{array.name}[{f'{start} | {column}' if '<<' in start and g.chance(.5) else plus(start, column)}]"

    def _read(self, access: Access, at: Place) -> str:
        array = access.array
        if access in at.held:
            return at.held[access]
        if self.accessors and len(access.subscripts) == 2 and access not in at.indices and access not in at.rows:
            return f"get({', '.join([array.name, *[array.stride] * (not array.jagged), *access.at(at.axes)])})"
        return self._element(access, at)

    def _term(self, at: Place) -> Node:
        g = self.g
        term, *others = (node(g.type, self._read(access, at)) for access in self.problem.reads)
        for index, other in enumerate(others):
            template = g.weighted({"$ * $": 1 if index else 8, "($ - $)": 2, "($ + $)": 2, "Math.max($, $)": .5})
            term = node(g.type, template, term, other)
        if g.chance(g.mischief):
            term = node(g.type, f"($ + {g.pick(sorted(at.axes.values()))})", term)
        return term

    def _update(self, at: Place) -> Node:
        g, target = self.g, self.problem.target
        sum_ = self._element(target, at) if target and not at.has_total else TOTAL
        decayed = f"{sum_} * 3" if g.type in ("int", "long") else f"{sum_} / 2"
        form = g.weighted({f"{sum_} += $;": 10, f"{sum_} = $ + {sum_};": 1, f"{sum_} -= $;": 1,
                           f"{sum_} = {decayed} + $;": 3, f"{sum_} = Math.max({sum_}, $);": .7,
                           f"{sum_} = $;": .3 if "k" in self.problem.axes else 8})
        return statement(form, self._term(at))

    def _hoists(self, at: Place) -> tuple[str, Place]:
        """Moves into locals some of the rows and elements that no deeper loop changes."""
        g, lines = self.g, ""
        for access in self.problem.accesses:
            if access in at.held or not g.chance(self.hoisting):
                continue
            if access.axes <= at.axes.keys() and access != self.problem.target:
                lines += f"{g.type} @{(name := g.name('v'))} = {self._read(access, at)};\n"
                at = replace(at, held={**at.held, access: name})
            elif access.array.jagged and access not in at.rows and access.subscripts[0].axes <= at.axes.keys():
                row = access.subscripts[0].template.format_map(at.axes)
                lines += f"{g.type}[] @{(name := g.name('row'))} = {access.array.name}[{row}];\n"
                at = replace(at, rows={**at.rows, access: name})
        return lines, at

    def _sweep(self, level: int, at: Place, form: str) -> Node:
        """A pass of its own over the cells that the loops from this level on reach."""
        assert self.problem.target
        before = after = ""
        for loop in filter(self._is_output, self.loops[level:]):
            head, tail = headers.counted(self.g, loop, headers.Needs())
            declarations, names = decode(self.g, loop.axes, loop.counter) if loop.over_points else ("", {})
            before, after = f"{before}{head}{loop.opening}{declarations}", f"\n{tail}{after}"
            at = replace(at, axes={**at.axes, **names})
        return statement(before + self._element(self.problem.target, at) + form + after)

    def _level(self, level: int, at: Place) -> Node:
        g, target = self.g, self.problem.target
        lines, at = self._hoists(at)
        if level == self.sum_level:
            resumes = target and target.axes <= at.axes.keys() and g.chance(.4)
            lines += f"{g.type} {TOTAL} = {self._element(target, at) if target and resumes else '0'};\n"
            at = replace(at, has_total=True)
        parts = [self._loop(level, at) if level < len(self.loops) else self._update(at)]
        if level == self.sweep_level:
            parts = [self._sweep(level, at, g.one_of(" = 0;", " = 0;", " *= 2;")), *parts]
            parts += [self._sweep(level, at, " += 1;")] if g.chance(.3) else []
        if target and level == self.store_level:
            store = g.weighted({f"= {TOTAL}": 6, f"+= {TOTAL}": 3, f"= Math.max(0, {TOTAL})": 1})
            parts.append(statement(f"{self._element(target, at)} {store};"))
        return node(FIXED, f"{lines}$", block(parts))

    def _lengths(self, axis: str, at: Place) -> list[str]:
        """The arrays' lengths that equal an axis's extent, until a round spoils them."""
        found = []
        for access in self.problem.accesses:
            array = access.array
            if array.shape[0] == Extent(axis) and (array.jagged or len(array.shape) == 1):
                found.append(f"{array.name}.length")
            if array.jagged and array.shape[1] == Extent(axis):
                if access.subscripts[0].axes <= at.axes.keys():
                    row = access.subscripts[0].template.format_map(at.axes)
                    found.append(f"{at.rows.get(access, f'{array.name}[{row}]')}.length")
                elif "k" not in array.shape[0].axes:
                    found.append(f"{array.name}[0].length")
        return found

    def _rebounded(self, loop: Loop, at: Place) -> Loop:
        """The loop, perhaps bounded by an array's length, or narrowed to a triangle."""
        g, span = self.g, loop.span
        if span.hi == EXTENTS[loop.axes] and loop.axes not in self.problem.shared_out and g.chance(.4):
            span = replace(span, hi=g.pick(self._lengths(loop.axes, at) or [span.hi]), nonempty=False, caps=())
        elif at.axes and span.step == "1" and g.chance(.03 + g.mischief / 4):
            outer, narrowed = g.pick(sorted(at.axes.values())), replace(span, ordered=False, nonempty=False, caps=())
            span = g.one_of(replace(narrowed, hi=f"Math.min({span.hi}, {outer} + 1)", ends_axis=False),
                            replace(narrowed, lo=outer if span.lo == "0" else f"Math.max({span.lo}, {outer})",
                                    ends_axis=False))
        return replace(loop, span=span)

    def _start_cursors(self, loop: Loop, at: Place, inside: Place, jump: str, trim: Trimmings) -> Place:
        """Follows with cursors some of the accesses for which this loop binds the last axis."""
        g = self.g
        for access in dict.fromkeys(self.problem.accesses):
            cursor = at.carried.get(access, "")
            if not cursor:
                if not (access.is_linear and access.axes - at.axes.keys() == {loop.axes} and g.chance(self.cursors)):
                    continue
                start = access.index({**at.axes, loop.axes: group(headers.first_value(loop))})
                trim.before += f"int @{(cursor := g.name('at'))} = {start};\n"
            delta = _delta(access, loop)
            # A `continue` that skips the move leaves the cursor behind, which only an input can bear.
            lags = jump == "continue" and access.array.name in "ab" and g.chance(g.mischief)
            if lags or jump != "continue" and g.chance(.6):
                index = cursor
                trim.bottom += _advance(cursor, delta)
            else:
                trim.top += f"int @{(index := g.name('at'))} = {cursor};\n{_advance(cursor, delta)}"
            trim.driver = trim.driver if lags else (cursor, delta)
            inside = replace(inside, indices={**inside.indices, access: index})
        return inside

    def _carry_cursors(self, loop: Loop, inner: Loop, at: Place, trim: Trimmings) -> dict[Access, str]:
        """Starts cursors that the next loop moves, and that this one only corrects."""
        carried = {}
        for access in dict.fromkeys(self.problem.accesses):
            if (access.is_linear and access.axes - at.axes.keys() == {loop.axes, inner.axes}
                    and self.g.chance(self.cursors * .7)):
                carried[access] = cursor = self.g.name("at")
                starts = {each.axes: group(headers.first_value(each)) for each in (loop, inner)}
                trim.before += f"int @{cursor} = {access.index({**at.axes, **starts})};\n"
                wanted, moved = _delta(access, loop), times(inner.span.length, _delta(access, inner))
                trim.bottom += _advance(cursor, "0" if wanted == moved else minus(wanted, moved))
        return carried

    def _jump(self, jump: str, at: Place) -> tuple[Node, Place]:
        """Leaves the trip or the loop if an element is zero. Without an element to test, it tests an axis."""
        g = self.g
        known = [access for access in self.problem.reads if access.axes <= at.axes.keys()]
        if not known:
            return statement(f"if ({g.pick(sorted(at.axes.values()))} % 5 == 3) {jump};"), at
        access, name = g.pick(known), g.name("v")
        test = statement(f"if ({name} {'== 0' if jump == 'continue' else '== 1'}) {jump};")
        return (node(FIXED, f"{g.type} @{name} = {self._read(access, at)};\n$", test),
                replace(at, held={**at.held, access: name}))

    def _unrolled(self, level: int, loop: Loop, at: Place) -> Node:
        """Several trips at once, and then the remainder, unless that is forgotten."""
        g, x, hi = self.g, loop.counter, loop.span.hi
        factor, copies = g.one_of(2, 2, 3, 4), []
        are_alike, dice = not g.chance(g.mischief), g.random.getstate()
        for point in (x, *(f"({x} + {offset})" for offset in range(1, factor)), x):
            if are_alike:
                g.random.setstate(dice)
            copies.append(node(FIXED, "{\n$}", self._level(level + 1, replace(at, axes={**at.axes, loop.axes: point}))))
        test = g.one_of(f"{x} + {factor - 1} < {hi}", f"{x} <= {hi} - {factor}", f"{x} < {hi} - {factor - 1}")
        remainder = statement(f"for (; {x} < {hi}; {x}++) $", copies[-1])
        loops = [statement(f"for (; {test}; {x} += {factor}) {{\n$}}",
                           block(statement("$", copy) for copy in copies[:-1]))]
        loops += [] if g.chance(g.mischief) else [remainder]
        return statement(f"{{\nint @{x} = {loop.span.lo};\n$}}", node(FIXED, "$" * len(loops), *loops))

    def _loop(self, level: int, at: Place) -> Node:
        g, loop, deeper = self.g, self.loops[level], self.loops[level + 1:]
        is_exact, is_simple = bool(at.carried), _is_along_one_axis(loop)
        if is_simple and not is_exact:
            loop = self._rebounded(loop, at)
            if not deeper and loop.span.step == "1" and not loop.descending and g.chance(g.oddness / 6):
                return self._unrolled(level, loop, at)
        jumps = {"": 1, "continue": .3 if "k" in loop.axes else .04, "break": g.mischief / 5}
        jump = g.weighted(jumps) if loop.over_points and not is_exact else ""
        declarations, names = decode(g, loop.axes, loop.counter) if loop.over_points else ("", {})
        trim, inside = Trimmings(), replace(at, axes={**at.axes, **names}, carried={})
        if is_simple:
            inside = self._start_cursors(loop, at, inside, jump, trim)
            if not jump and _can_carry_into(deeper):
                inside = replace(inside, carried=self._carry_cursors(loop, deeper[0], at, trim))
        elif names and jump != "continue" and _can_count_apart(loop) and g.chance(.4):
            (major, minor), extent = names.values(), EXTENTS[loop.axes[1]]
            start = group(loop.span.lo)
            declarations, trim.before = "", f"int @{major} = {start} / {extent}, @{minor} = {start} % {extent};\n"
            trim.bottom = f"if (++{minor} == {extent}) {{\n{minor} = 0;\n{major}++;\n}}\n"
        test, inside = self._jump(jump, inside) if jump else (node(FIXED, ""), inside)
        body = node(FIXED, f"{loop.opening}{declarations}{trim.top}$${trim.bottom}", test,
                    self._level(level + 1, inside))
        span = loop.span
        if (trim.driver and span.ordered and span.step == "1" and not is_exact
                and not re.search(rf"\b{loop.counter}\b", text(body, {})) and g.chance(.7)):
            head, tail = headers.by_cursor(g, span, *trim.driver)
        else:
            may_overrun = (g.faulty and is_simple and span.ends_axis and not is_exact
                           and self.problem.may_overrun(loop.axes))
            head, tail = headers.counted(g, loop, headers.Needs(jump == "continue", is_exact, may_overrun,
                                                                TOTAL * at.has_total))
        return statement(f"{trim.before}{head}${tail}", body)

    def item(self) -> Node:
        """The statements of an item. Without a target, they leave its result in the local sum."""
        return node(FIXED, f"{self.schedule.opening}$", self._level(0, Place(self.schedule.points)))


def _can_carry_into(loops: Sequence[Loop]) -> bool:
    """Whether the first of these loops makes a number of trips that is easy to write down."""
    return bool(loops) and _is_along_one_axis(loops[0]) and loops[0].span.ordered and loops[0].span.step == "1"


def _can_count_apart(loop: Loop) -> bool:
    """Whether a loop over two fused axes can keep a counter for each, with a carry. Only k's extent can be zero."""
    return not loop.descending and loop.span.step == "1" and loop.axes[1] != "k"
