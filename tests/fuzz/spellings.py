"""A loop nest inside a parallel stream, spelt in a way that its seed determines, and the rounds in which it runs.

problems.py chooses what it computes, schedules.py its items and loops, and bodies.py and headers.py its text. A near
miss computes something other than the plain nest would, but is as free of races, so the JVM's result is the right one.
"""
from __future__ import annotations

import re
from dataclasses import dataclass
from math import prod

from bodies import ACCESSORS, TOTAL, Writer
from problems import EXTENTS, Array, Choices, Problem, Values, choose_problem
from schedules import Scheduler
from tree import FIXED, Edits, Node, Program, block, node, statement, text

MOST_POINTS = 1_500_000
# After an exception, every item is checked against every cell.
MOST_CELLS, MOST_CELLS_IF_FAULTY = 30_000, 2_000


@dataclass(frozen=True)
class SpeltProgram(Program):
    SUPPORT_CLASSES = ("Spelling", "Nest", "Model", "Digest")

    members: Node
    rounds: Node
    has_near_misses: bool

    def is_plain(self) -> bool:
        return not self.faults and not self.has_near_misses

    def roots(self, edits: Edits) -> list[Node]:
        return [self.rounds, self.members]

    def marked(self, name: str, edits: Edits) -> str:
        return (f"import java.util.*;\nimport java.util.stream.*;\n\npublic class {name} {{\n"
                f"{text(self.members, edits)}\npublic static void main(String[] args) {{\n"
                f"{text(self.rounds, edits)}}}\n}}\n")


def _extent(g: Choices, axis: str, problem: Problem, is_large: bool) -> int:
    """Often a multiple of the blocks, or one off."""
    if axis == "u" or axis == "k" and "u" in problem.axes and g.chance(.7):
        extent = g.between(1, 9)
    elif is_large:
        extent = g.one_of(g.between(65, 300), 96, 128, 192)
    else:
        extent = g.one_of(g.between(1, 9), g.between(10, 70), g.between(10, 70),
                          g.one_of(16, 24, 32, 48, 64) + g.one_of(-1, 0, 0, 0, 1))
    if EXTENTS[axis] in g.shifts:
        return 1 << extent.bit_length() - 1
    return 0 if axis == "k" and g.chance(.03) else extent


def _extents(g: Choices, problem: Problem, fixed: Values) -> dict[str, int]:
    """One round's, with the logarithms of those that are powers of two. Those in `fixed` are kept."""
    is_large, is_square = g.chance(.15), g.chance(.2)
    values = {EXTENTS[axis]: _extent(g, axis, problem, is_large) for axis in problem.axes}
    if is_square:
        values |= {name: values["n"] for name in ("m", "p") if name in values and name not in g.shifts}
    values |= {name: value for name, value in fixed.items() if name in values}
    most_cells = MOST_CELLS_IF_FAULTY if g.faulty else MOST_CELLS
    while free := [name for name in values if name not in fixed and values[name] > 1]:
        if values["n"] * values.get("m", 1) <= most_cells and prod(values.values()) <= MOST_POINTS:
            break
        values[g.pick(free)] //= 2
    return values | {g.shifts[name]: value.bit_length() - 1 for name, value in values.items() if name in g.shifts}


def _shares_rows(array: Array) -> str:
    x = array.name
    return f"if ({x}.length > 0) {x}[t.within({x})] = {x}[t.within({x})];"


def _aliases(problem: Problem, values: Values) -> list[str]:
    """Statements that make arrays or rows the same, and leave each cell of the output to one item."""
    def layout(array: Array) -> tuple[object, ...]:
        sizes = [extent.value(values) for extent in array.shape]
        return array.jagged, sizes, values.get(array.stride, sizes[-1])

    arrays, target = problem.arrays, problem.target
    found = [_shares_rows(arrays[name]) for name in "ab" if arrays[name].jagged]
    found += ["if (a.length > 0) Arrays.fill(a, a[0]);"] * arrays["a"].jagged
    found += ["b = a;"] * 3 * (layout(arrays["a"]) == layout(arrays["b"]))
    found += ["d = c;", "d = c;", "d = c.clone();"] * 2 * ("d" in arrays)
    if target and target.array.jagged and target.subscripts[0].axes.isdisjoint(problem.shared_out):
        found += [_shares_rows(target.array)] * 3
    return found


def _fault(g: Choices, problem: Problem) -> str:
    """A statement after which an item may throw."""
    array = g.pick(list(problem.arrays.values()))
    x = array.name
    forms = {f"{x} = Arrays.copyOf({x}, t.within({x}));": 3., f"{x} = Arrays.copyOf({x}, {x}.length - 1);": 2}
    if array.jagged:
        forms[f"{x}[t.within({x})] = null;"] = 1
        # A longer row may lengthen a loop, which a flat output cannot bear.
        for change in ("- 1", "/ 2", *["+ 2"] * all(map(problem.may_overrun, problem.axes))):
            forms[f"{{\nint at = t.within({x});\n"
                  f"{x}[at] = Arrays.copyOf({x}[at], Math.max(0, {x}[at].length {change}));\n}}"] = 2
    return f"if ({x}.length > 0) {g.weighted(forms)}"


def _stream(g: Choices, problem: Problem, item: Node) -> Node:
    source, declaration = g.weighted({
        ("IntStream.range(from, to)", ""): 8, ("IntStream.rangeClosed(from + 1, to)", "int item = index - 1;\n"): 1,
        ("LongStream.range(from, to)", "int item = (int) index;\n"): 1})
    start, function = f"t.mode({source})", f"{'index' if declaration else 'item'} -> {{\n{declaration}$"
    if problem.target:
        return node(FIXED, f"{start}.forEach({function}}});\nreturn null;\n", item)
    is_real = g.type in ("float", "double")
    stage = "mapToDouble" if is_real else "map" if source.startswith("Long") else "mapToLong"
    end = "toArray" if is_real else g.one_of("toArray", "sum")
    return node(FIXED, f"return {start}.{stage}({function}return {TOTAL};\n}}).{end}();\n", item)


def _round(g: Choices, problem: Problem, fixed: Values, arguments: list[str]) -> tuple[Node, bool]:
    """A call on fresh data, and whether its output has an alias."""
    values = _extents(g, problem, fixed)
    for name, value in g.parameters.items():
        values[name] = value(values)
    lines = [f"int {name} = {value};\n" for name, value in values.items() if name not in fixed]
    lines += [f"int[] {name} = {made};\n" for name, made in g.tables.items()]
    lines += [f"{array.type(g.type)} {name} = {array.made(g.type)};\n" for name, array in problem.arrays.items()]
    aliases = _aliases(problem, values)
    spoilers = [g.pick(aliases) for _ in range(g.one_of(0, 0, 1, 2))] if aliases else []
    is_aliased = any(re.search(r"\bc\b", spoiler) for spoiler in spoilers)
    spoilers += [_fault(g, problem)] if g.faulty and g.chance(.5) else []
    return statement(f"Spelling.play({g.between(0, 99999)}, {g.type}.class, t -> {{\n{''.join(lines)}"
                     f"$run(t, {', '.join(arguments)});\n}});", block(map(statement, spoilers))), is_aliased


def generate_spelling(seed: int) -> SpeltProgram:
    g = Choices(seed)
    problem = choose_problem(g)
    schedule = Scheduler(g, problem).schedule()
    writer = Writer(g, problem, schedule)
    stream = _stream(g, problem, writer.item())
    extents, constancy = _extents(g, problem, {}), g.one_of(0, 0, .3, 1)
    constant = [name for name in EXTENTS.values() if name in extents and g.chance(constancy)]
    fixed = {name: extents[name] for name in (*constant, *(g.shifts[each] for each in constant if each in g.shifts))}
    types = {name: "int" for name in (*extents, *g.parameters) if name not in fixed}
    types |= {name: "int[]" for name in g.tables}
    types |= {name: array.type(g.type) for name, array in problem.arrays.items()}
    members = node(FIXED, "".join(f"static final int {name} = {value};\n" for name, value in fixed.items())
                   + ACCESSORS.replace("#", g.type) * writer.accessors
                   + f"static void run(Spelling t, {', '.join(f'{kind} {name}' for name, kind in types.items())}) {{\n"
                   + f"t.stream({schedule.items}, {'c' if problem.target else 'null'}, new Object[] {{a, b}}, "
                   + "(from, to) -> {\n$});\n}\n", stream)
    rounds, aliased = zip(*(_round(g, problem, fixed, list(types)) for _ in range(g.one_of(2, 3, 3, 4))))
    # A launch whose output has an alias may be handed back.
    return SpeltProgram(seed, g.faulty or any(aliased), g.faulty, members, block(rounds), g.mischief > 0)
