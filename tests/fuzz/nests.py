"""A sequential method of loop nests, determined by its seed, with and without dependences, aliases and faults.

Every counter lies in [0, max(n, m)], and every subscript within its array, until a round spoils the data.
"""
from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

from context import Dice
from tree import FIXED, Edits, Node, Program, block, node, statement, text

VECTORS, FLATS, GRIDS = ("a", "b", "c", "this.u", "this.v"), ("f", "g"), ("p", "q", "r")
MOST_DEPTH = 3
ALIASES = ("b = a;", "c = a;", "g = f;", "q = p;", "r = q;", "it.u = a;", "it.v = it.u;", "q[t.somewhere()] = p[2];",
           "p[t.somewhere()] = p[t.somewhere()];", "r = p.clone();", "b = q[t.somewhere()] = ($[]) t.vector();")
FAULTS = ("a = Arrays.copyOf(a, t.somewhere());", "b = Arrays.copyOf(b, t.somewhere());", "c = null;",
          "f = Arrays.copyOf(f, t.somewhere() * t.extent + 3);", "p[t.somewhere()] = null;",
          "q[t.somewhere()] = new $[t.somewhere()];", "r = Arrays.copyOf(r, t.somewhere());",
          "x[t.somewhere()] = 0;", "x[t.somewhere()] = -1;", "it.u = new $[t.somewhere()];")


@dataclass(frozen=True)
class Place:
    """What the code at one point can use."""

    counters: tuple[str, ...] = ()  # not of time loops
    values: tuple[str, ...] = ()
    totals: tuple[str, ...] = ()  # may be assigned
    vectors: tuple[str, ...] = VECTORS
    target: str = ""  # the array that the nest mostly writes
    repeats: int = 0  # time loops around it


@dataclass(frozen=True)
class NestProgram(Program):
    SUPPORT_CLASSES: ClassVar[tuple[str, ...]] = ("Nest", "Model", "Digest")
    HEADING: ClassVar[str] = "// Run it with -Dbromo.offload=THIS::run"
    MEMBERS: ClassVar[str] = ""

    type: str
    modifiers: str
    body: Node
    result: Node
    rounds: Node

    def roots(self, edits: Edits) -> list[Node]:
        return [self.rounds, self.body, self.result]

    def marked(self, name: str, edits: Edits) -> str:
        rounds = text(self.rounds, edits).replace("THIS", name)
        return (f"import java.util.*;\n\n{self.HEADING.replace('THIS', name)}\npublic class {name} {{\n{self.MEMBERS}"
                + ("$[] u, v;\n$ total;\n\nstatic $ mix($ y, $ z) {\nreturn ($) (y < z ? z - y : y + 1);\n}\n\n"
                   f"{self.modifiers}Object run(int n, int m, int w, int d, int steps, $[] a, $[] b, $[] c, $[] f, "
                   "$[] g, $[][] p, $[][] q, $[][] r, int[] x, int[] h) {\n").replace("$", self.type)
                + f"{text(self.body, edits)}return {text(self.result, edits)};\n}}\n\n"
                + f"public static void main(String[] args) {{\n{rounds}}}\n}}\n")


class Generator(Dice):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.type = self.weighted({"int": 4, "long": 1, "float": 2, "double": 3, "short": .5})
        self.is_real = self.type in ("float", "double")
        self.mischief = self.one_of(.03, .1, .1, .3)  # how often a subscript or a statement is an awkward one
        self.names = 0

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def counter(self, at: Place) -> str:
        return self.one_of(*at.counters) if at.counters else self.one_of("0", "d", "n")

    def subscript(self, at: Place, counter: str) -> str:
        if not self.chance(self.mischief * 2):
            return f"{counter} + 2"
        return self.one_of(f"{counter} + 1", f"{counter} + 3", f"{counter} + 2 + d", f"w - 3 - {counter}",
                           f"x[{counter}]", f"{counter} / 2", f"{counter} % 3", f"({counter} & 7) + d", "2", "d",
                           f"{self.counter(at)} + 2", f"({counter} + {self.counter(at)}) >> 1")

    def element(self, at: Place, array: str) -> str:
        if array in at.vectors:
            counter = at.counters[0] if at.counters and self.chance(.5) else self.counter(at)
            wide = self.one_of(f"2 * {counter} + d", f"{counter} + {self.counter(at)}", f"{counter} + n")
            return f"{array}[{wide if self.chance(self.mischief) else self.subscript(at, counter)}]"
        pair = list(at.counters[:2]) if len(at.counters) > 1 and self.chance(.75) else [self.counter(at) for _ in "ij"]
        row, column = (self.subscript(at, counter) for counter in (pair[::-1] if self.chance(.15) else pair))
        return f"{array}[{row}][{column}]" if array in GRIDS else f"{array}[({row}) * w + {column}]"

    def array(self, at: Place) -> str:
        return self.one_of(*at.vectors) if self.chance(.4) else self.one_of(*FLATS, *GRIDS)

    def value(self, at: Place, depth: int = 2) -> Node:
        if depth and self.chance(.7):
            template = self.one_of("$ + $", "$ + $", "$ - $", "$ * $", "Math.max($, $)", "mix($, $)")
            if self.chance(self.mischief):
                template = f"$ + $ / x[{self.counter(at)}]"
            return node(self.type, f"({self.type}) ({template})", self.value(at, depth - 1), self.value(at, depth - 1))
        array = self.array(at)
        while array == at.target and not self.chance(self.mischief * 3):
            array = self.array(at)
        leaf = self.weighted({self.element(at, array): 8, self.one_of("d", *at.values): 2, self.counter(at): 1,
                              self.one_of("this.total", *at.totals): self.mischief * 3})
        return node(self.type, f"({self.type}) {leaf}")

    def condition(self, at: Place) -> Node:
        if self.chance(.5):
            return node("boolean", "$ < $", self.value(at, 0), self.value(at, 0))
        return node("boolean", f"{self.counter(at)} {self.one_of('!=', '<', '==', '>=')} "
                               f"{self.one_of(self.counter(at), 'd', 'n / 2')}")

    def store(self, at: Place) -> Node:
        array = at.target if at.target and self.chance(.7) else self.array(at)
        element = self.element(at, array)
        return statement(f"{element} {self.one_of('=', '=', '+=', '+=', '-=', '*=')} $;", self.value(at))

    def accumulate(self, at: Place) -> Node:
        total, term = self.one_of("this.total", *at.totals, *at.totals, *at.totals), self.name("v")
        forms = [f"{total} += {term};", f"{total} -= {term};", f"if ({term} > {total}) {total} = {term};",
                 f"{total} = ({self.type}) Math.min({total}, {term});", f"if ({term} > 0) {total}++;",
                 f"if ({term} == 3) {total} = 9;", f"if ({term} == 4) k0 = d;",
                 f"{total} = ({self.type}) Math.max({term}, {total});", f"if ({term} <= {total}) {total} = {term};"]
        forms += [] if self.is_real else [f"{total} ^= {term};", f"{total} *= {term} | 1;", f"{total} |= {term};"]
        awkward = self.one_of(f"{total} = {term};", f"{total} = ({self.type}) ({term} - {total});")
        finds = f"if ({term} {self.one_of('<', '>')} {total}) {{\n{total} = {term};\nk0 = {self.counter(at)};\n}}"
        form = awkward if self.chance(self.mischief) else finds if self.chance(.2) else self.one_of(*forms)
        return statement(f"{self.type} @{term} = $;\n{form}", self.value(at, 1))

    def header(self, at: Place, k: str) -> str:
        size, outer = self.one_of("n", "m"), self.counter(at) if at.counters else "d"
        first, limit = self.weighted({("0", size): 6, ("1", size): 1, ("d", f"{size} - 1"): 1, (outer, size): 1,
                                      (f"{outer} + 1", size): 1, ("0", outer): len(at.counters),
                                      ("0", "p[0].length - 6"): .3,
                                      (outer, f"Math.min({outer} + 4, {size})"): .5,
                                      ("0", f"x[{outer}] - 6"): self.mischief})
        wide = self.name("k")
        return self.weighted({
            f"for (int @{k} = {first}; {k} < {limit}; {k}++) {{": 10,
            f"for (int @{k} = {first}; {k} <= {limit}; {k}++) {{": 1,
            f"for (int @{k} = {limit} - 1; {k} >= {first}; {k}--) {{": 1.5,
            f"for (int @{k} = {limit}; {k} > {first}; {k} -= 2) {{": .4,
            f"for (int @{k} = {first}; {k} < {limit}; {k} += {self.one_of('2', '3', 'd + 1')}) {{": 1,
            f"for (int @{k} = 0; {k} != {size}; {k}++) {{": .4,
            f"for (int @{k} = {first}, @{wide} = {limit}; {k} < {wide}; {k}++, {wide} -= d) {{": .4,
            f"for (long @{wide} = {first}; {wide} < {limit}; {wide}++) {{\nint @{k} = (int) {wide};": .3})

    def loop(self, at: Place) -> Node:
        k = self.name("k")
        target = at.target if at.counters else self.array(at)
        inside = replace(at, counters=(*at.counters, k), target=target)
        return statement(self.header(at, k) + "\n$}", self.block(inside))

    def time_loop(self, at: Place) -> Node:
        step = self.name("k")
        header = self.one_of(f"for (int @{step} = 0; {step} < steps; {step}++) {{",
                             f"for (int @{step} = 0; {step} < 2; {step}++) {{",
                             f"for (int @{step} = 1; {step} < 9 && this.total != 7; {step} *= 3) {{")
        return statement(header + "\n$}", self.block(replace(at, values=(*at.values, step), repeats=at.repeats + 1)))

    def swap(self) -> Node:
        first, second, rank = self.one_of(("a", "b", 1), ("this.u", "this.v", 1), ("f", "g", 1), ("p", "q", 2))
        spare = self.name("v")
        if self.chance(.15):
            k = self.name("k")
            return statement(f"{self.type}[] @{spare} = new {self.type}[2 * w];\nfor (int @{k} = 0; {k} < n; {k}++) "
                             f"{spare}[{k} + 2] = a[{k} + 1];\na = {spare};")
        return statement(f"{self.type}{'[]' * rank} @{spare} = {first};\n{first} = {second};\n{second} = {spare};")

    def running_index(self, at: Place) -> Node:
        index, row, column = (self.name("k") for _ in range(3))
        return statement(f"int @{index} = d;\nfor (int @{row} = 0; {row} < n; {row}++) {{\n"
                         f"for (int @{column} = 0; {column} < m; {column}++) {{\n"
                         f"{self.one_of(*FLATS)}[{index}++] = $;\n"
                         f"}}\n}}\nk0 += {index};", self.value(replace(at, counters=(row, column)), 1))

    def awkward(self, at: Place) -> Node:
        if at.counters and self.chance(.4):
            jump = self.one_of("continue;", "continue;", "break;", "return -1;", "throw new IllegalStateException();")
            return statement(f"if ($ && $) {jump}", self.condition(at), self.condition(at))
        if self.chance(.5):
            histogram = statement(f"h[x[{self.counter(at)}]] += (int) $;", self.value(at, 1))
            return histogram if at.counters else self.running_index(at)
        source, target = self.pick(at.vectors), self.pick(at.vectors)
        return statement(self.one_of(f"System.arraycopy({source}, d, {target}, 1, n);",
                                     f"Arrays.fill({self.one_of(*GRIDS)}[{self.counter(at)}], ({self.type}) d);"))

    def block(self, at: Place) -> Node:
        statements = []
        depth, outside = len(at.counters), not at.counters
        for _ in range(self.one_of(1, 2, 2, 3) if outside else self.one_of(1, 1, 1, 2, 2, 3)):
            kind = self.weighted({
                "loop": (10, 6, 2.5, 0)[min(depth, MOST_DEPTH)], "time": 3 * (outside and not at.repeats),
                "swap": 2 * (outside and at.repeats), "store": .7 if outside else 5, "accumulate": 1.5 * (not outside),
                "if": .7, "value": .8, "total": .6 * (depth < MOST_DEPTH), "array": .35 * (depth < 2),
                "awkward": .3 + 4 * self.mischief})
            name = self.name("v")
            if kind in ("value", "total"):
                statements.append(statement(f"{self.type} @{name} = $;", self.value(at, 1)))
                inner = replace(at, totals=(name,))
                if kind == "total":
                    k = self.name("k")
                    inner = replace(inner, counters=(*at.counters, k))
                    statements.append(statement(self.header(at, k) + "\n$}", block([self.accumulate(inner)])))
                at = replace(at, values=(*at.values, name))
                statements.append(self.store(at))
            elif kind == "array":
                made = self.one_of(f"new {self.type}[2 * w]", "a.clone()")
                statements.append(statement(f"{self.type}[] @{name} = {made};"))
                at = replace(at, vectors=(*at.vectors, name, name, name))
                k = self.name("k")
                inner = replace(at, counters=(*at.counters, k))
                statements.append(statement(self.header(at, k) + f"\n{name}[{k} + 2] += $;\n}}", self.value(inner, 1)))
                statements.append(self.loop(at))
            elif kind == "if":
                statements.append(statement("if ($) {\n$}", self.condition(at), self.block(at)))
            else:
                makers = {"loop": self.loop, "time": self.time_loop, "store": self.store, "accumulate": self.accumulate,
                          "awkward": self.awkward}
                statements.append(self.swap() if kind == "swap" else makers[kind](at))
        return block(statements)

    def round(self, large: bool) -> Node:
        n, m = (self.between(33, 66) if large and self.chance(.85) else self.between(0, 9) for _ in "nm")
        spoilers = [self.one_of(*ALIASES) for _ in range(self.one_of(0, 0, 1, 2, 3))]
        spoilers += [self.one_of(*FAULTS)] if self.chance(.2) else []
        lines = [f"Nest t = new Nest({self.data_seed()}, $.class, {n}, {m});", "THIS it = new THIS();",
                 "it.u = ($[]) t.vector();", "it.v = ($[]) t.vector();",
                 "$[] a = ($[]) t.vector(), b = ($[]) t.vector(), c = ($[]) t.vector();",
                 "$[] f = ($[]) t.flat(), g = ($[]) t.flat();",
                 f"$[][] p = ($[][]) t.grid(false), q = ($[][]) t.grid({str(self.chance(.2)).lower()}), "
                 "r = ($[][]) t.grid(false);", "int[] x = t.indices(), h = t.indices();"]
        arrays = "a, b, c, f, g, p, q, r, x, h"
        casts = ", ".join(f"({kind}) s[{i}]" for i, kind in enumerate(["$[]"] * 5 + ["$[][]"] * 3 + ["int[]"] * 2))
        call = (f"() -> it.run(t.n, t.m, t.extent, {self.between(0, 2)}, {self.between(1, 4)}, "
                f"{casts.replace('$', self.type)})")
        spoilt = block(statement(line.replace("$", self.type)) for line in spoilers)
        setup = node(FIXED, "\n".join(lines).replace("$", self.type) + f"\n$Object[] s = {{{arrays}}};\n", spoilt)
        return self.play(setup, call, "s, it.u, it.v, it.total")

    def data_seed(self) -> str:
        return str(self.between(0, 99999))

    def play(self, setup: Node, call: str, data: str) -> Node:
        return statement(f"{{\n$System.out.println(t.outcome({call}, () -> new Object[] {{{data}}}));\n}}", setup)

    def last(self, at: Place) -> Node:
        """A method with no parallel loop at all would never leave the JVM."""
        k = self.name("k")
        return statement(f"for (int @{k} = 0; {k} < n; {k}++) made[{k}] = $;",
                         self.value(replace(at, counters=(k,)), 1))


def build(kind: type[NestProgram], seed: int, g: Generator) -> NestProgram:
    totals = (g.name("v"), g.name("v"))
    at = Place(totals=totals)
    start = node(FIXED, f"int @k0 = 0;\n{g.type} @{totals[0]} = a[0], @{totals[1]} = 1;\n"
                        f"{g.type}[] made = new {g.type}[n];\n")
    last = g.last(at)
    keep = node(FIXED, f"b[0] = {totals[0]};\nb[1] = {totals[1]};\nh[0] = k0;\n")
    large = g.chance(.7)
    # Any call may be handed back, since a wrong guess about aliases does that too.
    return kind(seed, True, True, g.type, "synchronized " * g.chance(.05), block([start, g.block(at), last, keep]),
                node(FIXED, g.one_of("made", "made", "made", "made.length > 0 ? made : a")),
                block([g.round(large) for _ in range(g.one_of(1, 2, 2, 3))]))


def generate_nests(seed: int) -> NestProgram:
    return build(NestProgram, seed, Generator(seed))
