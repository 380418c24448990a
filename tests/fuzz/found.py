"""Loop nests that nobody names: they sit amid logging, checks, locks and handlers, and run on several threads at once.

Each thread has its own data, and its own elements of one array that all of them write.
"""
from __future__ import annotations

from dataclasses import dataclass, replace

from nests import Generator, NestProgram, Place, build
from tree import Node, block, node, statement

FUNCTIONS = ("Math.sin($)", "Math.cos($)", "Math.tan($)", "Math.exp($)", "Math.log($)", "Math.log10($)",
             "Math.pow($, 1.7)", "Math.sqrt($)", "Math.atan($)", "Math.cbrt($)", "Math.tanh($)", "Math.hypot($, 3)")


@dataclass(frozen=True)
class FoundProgram(NestProgram):
    SUPPORT_CLASSES = ("Nest", "Threads", "Model", "Digest")
    HEADING = "// Run it with -Dbromo.offload=eager"
    MEMBERS = "final StringBuilder log = new StringBuilder();\nbyte[] shared;\nint id, threads;\n"


class FoundGenerator(Generator):
    def value(self, at: Place, depth: int = 2) -> Node:
        plain = super().value(at, depth)
        if self.is_real and depth and self.chance(.05):
            return node(self.type, f"({self.type}) {self.one_of(*FUNCTIONS)}", plain)
        return plain

    def surround(self, at: Place, nest: Node) -> Node:
        """The handlers read what the nest had assigned when it threw."""
        state = "".join(f".append({name}).append(' ')" for name in ("k0", *at.totals, *at.values))
        return statement(self.weighted({
            "$": 3,
            f"log{state};\n$log{state};": 3,
            'if (n < 0) throw new IllegalArgumentException("n is " + n);\n$': 1,
            f"try {{\n$}} catch (RuntimeException e) {{\nlog.append(e){state};\n}}": 3,
            f"try {{\n$}} catch (ArithmeticException | NullPointerException e) {{\nlog{state};\nthrow e;\n}}": 1,
            f"try {{\n$}} finally {{\nlog{state};\n}}": 1,
            "synchronized (log) {\n$}": 1,
            "switch (d) {\ncase 2: log.append(d);\ndefault: {\n$}\n}": .5}), nest)

    def counted_outside(self, at: Place) -> Node:
        """A loop whose counter lives on after it."""
        k = self.name("k")
        body = self.block(replace(at, counters=(k,), target=self.array(at)))
        form = self.one_of(f"for (; {k} < n; {k}++) {{\n$}}", f"while ({k} < m - 1) {{\n{k}++;\n$}}",
                           f"do {{\n$}} while (++{k} < n);")
        return statement(f"int @{k} = d;\n$k0 += {k};",
                         self.surround(replace(at, values=(*at.values, k)), statement(form, body)))

    def loop(self, at: Place) -> Node:
        if at.counters:
            return super().loop(at)
        return self.counted_outside(at) if self.chance(.2) else self.surround(at, super().loop(at))

    def time_loop(self, at: Place) -> Node:
        return self.surround(at, super().time_loop(at))

    def last(self, at: Place) -> Node:
        k = self.name("k")
        cell = self.one_of(f"{k} * threads + id", f"id * n + {k}")
        own = statement(f"for (int @{k} = 0; {k} < n; {k}++) shared[{cell}] = (byte) mix(({self.type}) {k}, $);",
                        self.value(replace(at, counters=(k,)), 1))
        return block([super().last(at), own])

    def play(self, setup: Node, call: str, data: str) -> Node:
        threads = self.one_of(1, 2, 3, 4)
        return statement(f"Threads.run({threads}, (id, shared) -> {{\n$it.shared = shared;\nit.id = id;\n"
                         f"it.threads = {threads};\nreturn t.outcome({call}, () -> new Object[] {{{data}, "
                         "it.log.toString()});\n});", setup)

    def data_seed(self) -> str:
        return f"{super().data_seed()} + id"


def generate_found(seed: int) -> NestProgram:
    return build(FoundProgram, seed, FoundGenerator(seed))
