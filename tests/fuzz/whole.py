"""A whole program, determined by its seed: streams and methods in loops, on shared data, with host code between them.

These test the runtime rather than the compiler. So the programs of a family draw their steps from one pool, and most
kernels come from a cache; the sizes, the loops and the host code are each program's own.
"""
from dataclasses import dataclass

from context import Dice
from host import host_statement
from state import SLOTS, Types, mentioned
from steps import Fault, Step, Steps, arguments
from tree import Edits, Node, Program, block, statement, text

FAMILY = 25
STEPS_IN_A_POOL = 8
IMPORTS = "".join(f"import java.util.{p}*;\n" for p in ("", "concurrent.atomic.", "stream."))
# `~` is `static`, or nothing.
MEMBERS = """~int pitch = W + STEPS + 1, lo, w = W, h = H, k = 3, bad = -1, epoch, last;
~long total;

static final class Cell {
$ value;
long visits;
$[] items;

Cell($[] items) {
this.items = items;
}
}

~$[] row() {
$[] made = new $[pitch + (RAGGED ? Trace.next() & 3 : 0)];
for (int i = 0; i < made.length; i++) made[i] = ($) Trace.next();
return made;
}

~$[][] grid() {
return Stream.generate(() -> row()).limit(ROWS).toArray($[][]::new);
}

~#[] sheet() {
#[] made = new #[ROWS * pitch];
for (int i = 0; i < made.length; i++) made[i] = (#) Trace.next();
return made;
}
"""


@dataclass(frozen=True)
class WholeProgram(Program):
    SUPPORT_CLASSES = ("Trace", "Model", "Digest")

    types: Types
    modifier: str
    sizes: str
    steps: list[Step]
    loops: dict[str, Node]
    rounds: Node

    def _used(self, edits: Edits) -> tuple[dict[str, Node], list[Step]]:
        called = text(self.rounds, edits)
        loops = {name: body for name, body in self.loops.items() if f"{name}(" in called}
        called += "".join(text(body, edits) for body in loops.values())
        return loops, [step for step in self.steps if f"{step.name}(" in called]

    def roots(self, edits: Edits) -> list[Node]:
        loops, steps = self._used(edits)
        return [self.rounds, *loops.values(), *(step.body for step in steps)]

    def _declare(self, step: Step, edits: Edits) -> str:
        parameters = "".join(f", {SLOTS[name][0] if name in SLOTS else 'int'} {name}" for name in step.parameters)
        return (f"\n{'static long' if step.is_method else '~void'} {step.name}(int t{parameters}) {{\n"
                f"{text(step.body, edits)}}}\n")

    def marked(self, name: str, edits: Edits) -> str:
        loops, steps = self._used(edits)
        methods = "".join(self._declare(step, edits) for step in steps if step.is_method)
        code = ("".join(self._declare(step, edits) for step in steps if not step.is_method)
                + (f"\nstatic final class Loops {{{methods}}}\n" if methods else "")
                + "".join(f"\n~void {loop}(int steps) {{\n{text(body, edits)}}}\n" for loop, body in loops.items())
                + f"\n~void play() {{\n{text(self.rounds, edits)}}}\n")
        slots = mentioned(code)
        real = self.types.element in ("float", "double")
        source = (f"{IMPORTS}\n// Run it with -Dbromo.offload='{name}.Loops::*'\npublic class {name} {{\n"
                  f"static final int {self.sizes}, ROWS = H + STEPS + 1;\n"
                  f"static final boolean RAGGED = {str(self.seed % 4 == 0).lower()};\n{MEMBERS}\n"
                  + "".join(f"~{SLOTS[slot][0]} {slot};\n" for slot in slots)
                  + f"\nstatic $ mix($ x, $ y, int add) {{\nreturn ($) ({'x / 2 - y / 4' if real else 'x * 31 + y'}"
                  f" + add);\n}}\n{code}\n~void show() {{\n"
                  f"Trace.show(\"{' '.join(['total', *slots])}\", {', '.join(['total', *slots])});\n}}\n\n"
                  + "~void start() {\nTrace.reset();\n" + "".join(f"{slot} = {SLOTS[slot][1]};\n" for slot in slots)
                  + "play();\n" + "".join(f"{slot} = null;\n" for slot in slots) + "}\n\n"
                  f"public static void main(String[] args) {{\n{'' if self.modifier else f'new {name}().'}start();\n"
                  "}\n}\n")
        return self.types.fill(source).replace("~", self.modifier)


class Generator(Dice):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.family = Steps(seed // FAMILY)
        pool = [self.family.make(f"step{number}") for number in range(STEPS_IN_A_POOL)]
        self.steps = self.random.sample(pool, self.one_of(2, 2, 3, 3, 4))
        # A handler must know which step to finish.
        for extra in [step for step in self.steps if step.fault is Fault.INTERRUPTS][1:]:
            self.steps.remove(extra)
        self.slots = mentioned("".join(text(step.body, {}) for step in self.steps))
        self.throws = any(step.fault in (Fault.THROWS, Fault.INTERRUPTS) for step in self.steps)

    def sizes(self) -> str:
        steps, width, height = self.weighted({
            (self.between(3, 9), self.between(5, 150), self.between(2, 40)): 20,
            (self.between(20, 80), self.between(5, 40), self.between(2, 9)): 1,
            (self.between(3, 6), self.between(2, 12), self.between(300, 2000)): 2,
            (self.between(3, 5), self.between(300, 900), self.between(60, 200)): 1,
            (3, self.between(20_000, 70_000), self.between(2, 3)): 1})
        return f"STEPS = {steps}, W = {width}, H = {height}"

    def _invoke(self, step: Step, t: str) -> str:
        call = f"{step.name}({t}{arguments(step, self)});"
        return f"total += Loops.{call}" if step.is_method else call

    def _guarded(self, java: str) -> str:
        finish = "".join(f"bad = -1;\n{self._invoke(step, 'last')}\n" for step in self.steps
                         if step.fault is Fault.INTERRUPTS)
        return f"try {{\n{java}\n}} catch (RuntimeException e) {{\nTrace.caught(e);\n{finish}}}"

    def _call(self, step: Step) -> Node:
        java = self._invoke(step, "t")
        if step.fault is Fault.INTERRUPTS:
            java = f"epoch++;\nlast = t;\n{java}"
        if step.fault in (Fault.THROWS, Fault.INTERRUPTS) and self.chance(.5):
            java = self._guarded(java)
        if step.fault is not Fault.NONE:
            when = self.one_of("t == 2", "t == steps - 1", "t == 1 && k > 5", "(t + k) % 5 == 0")
            java = f"bad = {when} ? {self.one_of('lo', '1', 'h / 2', 'h - 1', 'w - 1')} : -1;\n{java}"
        return statement(java)

    def _host(self, quiet: bool) -> Node:
        return statement(self.family.types.fill(host_statement(self, self.slots, quiet)))

    def _sometimes(self, inner: Node) -> Node:
        condition = self.one_of("t % 3 == 1", "t == steps / 2", "t > 1", "(total & 3) == 0", "t % 2 == 0")
        return statement(f"if ({condition}) {{\n$}}", block([inner]))

    def loop(self, steps: list[Step]) -> Node:
        body = [self._call(step) for step in steps + self.random.choices(self.steps, k=self.one_of(0, 0, 1, 2))]
        body += [self._host(True) for _ in range(self.one_of(0, 1, 1, 2, 3))]
        body = [self._sometimes(each) if self.chance(.1) else each for each in body]
        for _ in range(self.one_of(0, 0, 1, 2, 3)):
            body.append(self._sometimes(self._host(False)) if self.chance(.7) else self._host(False))
        if self.chance(.15):
            ends = ["break;", "return;"] + ["throw new IllegalArgumentException();"] * self.throws
            body.append(statement(f"if (t == 2 && k > 4) {self.pick(ends)}"))
        self.random.shuffle(body)
        time = self.weighted({"turn": 5, "steps - 1 - turn": 3, "turn * 2 % steps": 1, "turn / 2": 1})
        return statement(f"for (int turn = 0; turn < steps; turn++) {{\nint t = {time};\n$}}", block(body))

    def rounds(self, loops: list[str]) -> Node:
        """Arrays stay on a device only in a loop's later invocations."""
        calls = []
        for loop in loops * self.one_of(3, 4, 4, 5):
            call = f"{loop}({self.one_of('STEPS', 'STEPS', 'STEPS', 'STEPS - 1')})"
            call = f"Trace.elsewhere(() -> {call});" if self.chance(.08) else f"{call};"
            between = [self._host(self.chance(.3)) for _ in range(self.one_of(0, 0, 1, 2))]
            calls.append(statement((self._guarded(call) if self.throws else call) + "\nshow();" * self.chance(.6)))
            calls += [statement("{\nint t = 1;\n$}", block(between))] * bool(between)
        return block([*calls, statement("show();")])


def generate_whole(seed: int) -> WholeProgram:
    g = Generator(seed)
    cut = g.between(1, len(g.steps))
    loops = {f"loop{number}": g.loop(steps) for number, steps in enumerate((g.steps[:cut], g.steps[cut:])) if steps}
    return WholeProgram(seed, any(step.fault is not Fault.NONE for step in g.steps), g.throws, g.family.types,
                        "static " * g.family.is_static, g.sizes(), g.steps, loops, g.rounds(list(loops)))
