"""One program, determined by its seed: its data, its stream, and the rounds in which it runs."""
import re
from dataclasses import dataclass
from pathlib import Path

from context import MAX_WIDTH, Context, Declaration, Reach, Scope, Variable
from found import generate_found
from nests import generate_nests
from pipelines import Pipeline
from spellings import generate_spelling
from statements import ITEM
from tree import Edits, Node, Program, block, statement, text
from whole import generate_whole

# Seeds from these on give, instead of streams: sequential methods, whole programs, respelt loop nests, and nests that
# are left to be found.
FIRST_NEST, FIRST_WHOLE, FIRST_SPELLING, FIRST_FOUND = 1_000_000_000, 2_000_000_000, 3_000_000_000, 4_000_000_000
IMPORTS = "".join(f"import java.util.{p}*;\n" for p in ("", "concurrent.atomic.", "function.", "stream."))


@dataclass(frozen=True)
class StreamProgram(Program):
    SUPPORT_CLASSES = ("Model", "Inputs", "Round", "Digest")

    width: str
    declarations: list[Declaration]
    stream: Node
    rounds: Node

    def used(self, edits: Edits) -> list[Declaration]:
        names, used = _names(text(self.stream, edits)), []
        for declaration in reversed(self.declarations):  # each refers only to earlier ones
            if declaration.name in names:
                used.append(declaration)
                names |= _names(text(declaration.member, edits) + text(declaration.setup, edits))
        return used[::-1]

    def roots(self, edits: Edits) -> list[Node]:
        return [self.rounds, self.stream] + [root for d in self.used(edits) for root in (d.member, d.setup)]

    def marked(self, name: str, edits: Edits) -> str:
        used = self.used(edits)
        return (f"{IMPORTS}\npublic class {name} implements Round.Program {{\n"
                + "".join(text(d.member, edits) for d in used)
                + f"public void run(Round t) {{\nint n = t.n;\n{self.width};\n"
                + "".join(text(d.setup, edits) for d in used)
                + f"t.launch((from, to) -> {{\n{text(self.stream, edits)}}});\n}}\n\n"
                + f"public static void main(String[] args) {{\n{name} program = new {name}();\n"
                + f"{text(self.rounds, edits)}}}\n}}\n")


def _names(java: str) -> set[str]:
    return set(re.findall(r"\b[dm]\d+\b", java))


def _width(c: Context) -> int:
    return c.between(1, 9) if c.chance(.55) else c.one_of(16, 32, 33, 64, c.between(32, MAX_WIDTH))


def _round(c: Context, width: int, faults: bool, starts_at_zero: bool) -> Node:
    n = c.between(24, 200) if c.chance(.75) else c.between(200, 1100)
    first = 0 if starts_at_zero or c.chance(.8) else c.between(1, 5)
    while n % 16 == 0 or (n - first) % 16 == 0:
        n += 1
    bad = c.one_of(first, n - 1, n - 1, c.between(first, n - 1)) if faults and c.chance(.8) else -1
    return statement(f"Round.play(program, /* seed */ {c.between(0, 99999)}, /* first */ {first}, /* n */ {n}, "
                     f"/* w */ {width}, /* bad */ {bad});")


def offloaded_methods(name: str, classes: Path) -> list[str]:
    """What bromo.offload must name for the program with this class."""
    seed = int(name[1:].partition("_")[0])
    if seed >= FIRST_FOUND:
        return ["eager"]
    if FIRST_NEST <= seed < FIRST_WHOLE:
        return [f"{name}::run"]
    return [f"{name}.Loops::*"] if (classes / f"{name}$Loops.class").exists() else []


def generate(seed: int) -> Program:
    if seed >= FIRST_FOUND:
        return generate_found(seed)
    if seed >= FIRST_SPELLING:
        return generate_spelling(seed)
    if seed >= FIRST_WHOLE:
        return generate_whole(seed)
    if seed >= FIRST_NEST:
        return generate_nests(seed)
    c = Context(seed)
    mode = c.weighted({"plain": 82, "throws": 14, "catches": 4})
    if mode == "catches":
        c.features.add("catches")
    if mode == "throws":
        c.features.discard("atomics")  # their totals would depend on which items ran
    scalars = [Variable(c.add_data(Reach.EVERYTHING, t, f"(({t}[]) t.values({t}.class, 1))[0]"), t,
                        capturable=True, uniform=True) for t in dict.fromkeys(c.types + ["boolean"])]
    pipeline = Pipeline(c, Scope(ITEM + tuple(scalars), Reach.EVERYTHING), mode == "throws")
    stream = pipeline.build()
    fixed = _width(c) if c.chance(.3) else 0
    rounds = [_round(c, fixed or _width(c), mode != "plain", pipeline.starts_at_zero)
              for _ in range(c.one_of(1, 2, 2, 2, 3, 3, 3))]
    faults = any("t.bad" in text(d.setup, {}) for d in c.declarations) or "Round.onJvm" in text(stream, {})
    return StreamProgram(seed, faults, mode == "throws", f"final int w = {fixed}" if fixed else "int w = t.w",
                         c.declarations, stream, block(rounds))
