"""Shrinks a program while the device still disagrees with the JVM.

Starting javac and two JVMs costs more than a candidate does, so each step tries a batch of single edits, and then
a second batch that combines those that kept the difference.
"""
import itertools
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from corpus import is_sound
from jvm import Jvm, compile_sources
from tree import BLOCK, FIXED, STATEMENT, Edits, Node, Program, class_name, declares_its_locals, node, text, walk

CANDIDATES = 80
SIMPLEST = {"int": "1", "long": "1L", "float": "1f", "double": "1d", "byte": "((byte) 1)", "short": "((short) 1)",
            "char": "'a'", "Box": "new Box(1)"}

Edit = tuple[Node, Node]


def _replacements(target: Node, edits: Edits) -> Iterator[Node]:
    inside = itertools.islice(walk(target, edits), 1, None)
    if target.kind in (STATEMENT, BLOCK):
        yield node(FIXED, "")
        if target.kind == STATEMENT:
            yield from itertools.islice((found for found in inside if found.kind == BLOCK), 3)
    elif target.kind != FIXED:
        constants = ["true", "false"] if target.kind == "boolean" else [SIMPLEST.get(target.kind, "")]
        yield from (node(target.kind, constant) for constant in constants if constant)
        yield from itertools.islice((found for found in inside if found.kind == target.kind), 3)


class Shrinker:
    def __init__(self, program: Program, reference: Jvm, device: Jvm, seconds: float) -> None:
        self.program, self.reference, self.device = program, reference, device
        self.deadline = time.monotonic() + seconds
        self.edits: Edits = {}

    def shrink(self) -> Edits:
        tried: set[tuple[Node, str]] = set()
        progress = False
        while time.monotonic() < self.deadline:
            singles = list(itertools.islice(self._untried(tried), CANDIDATES))
            if not singles:
                if not progress:
                    break
                tried, progress = set(), False  # an edit that failed may work on the smaller program
                continue
            verdicts = self._differ([{**self.edits, old: new} for old, new in singles])
            good = [edit for edit, differs in zip(singles, verdicts) if differs]
            tried |= {self._key(edit) for edit, differs in zip(singles, verdicts) if not differs}
            if good:
                self._combine(good)
                progress = True
        return self.edits

    def _key(self, edit: Edit) -> tuple[Node, str]:
        return edit[0], text(edit[1], self.edits)

    def _valid(self, edits: Edits) -> bool:
        return declares_its_locals(self.program.marked("P", edits))

    def _untried(self, tried: set[tuple[Node, str]]) -> Iterator[Edit]:
        """Edits that shorten the program: statements before expressions, and the largest first."""
        ranked = []
        for target in dict.fromkeys(n for root in self.program.roots(self.edits) for n in walk(root, self.edits)):
            size = len(text(target, self.edits))
            for replacement in _replacements(target, self.edits):
                gain = size - len(text(replacement, self.edits))
                if gain > 0 and self._key((target, replacement)) not in tried:
                    ranked.append((target.kind in (STATEMENT, BLOCK), gain, target, replacement))
        ranked.sort(key=lambda entry: entry[:2], reverse=True)
        return ((old, new) for _, _, old, new in ranked if self._valid({**self.edits, old: new}))

    def _combine(self, good: Sequence[Edit]) -> None:
        """Adopts the longest run of the edits that keeps the difference. The first is known to."""
        steps = [self.edits]
        for old, new in good:
            step = {**steps[-1], old: new}
            if old not in steps[-1] and self._valid(step) and (
                    self.program.marked("P", step) != self.program.marked("P", steps[-1])):
                steps.append(step)
        verdicts = [True] + self._differ(steps[2:])
        self.edits = [step for step, differs in zip(steps[1:], verdicts) if differs][-1]

    def _differ(self, candidates: Sequence[Edits]) -> list[bool]:
        if not candidates:
            return []
        sources = {(name := f"{class_name(self.program.seed)}_{k}"): self.program.source(name, edits)
                   for k, edits in enumerate(candidates)}
        with tempfile.TemporaryDirectory() as folder:
            classes = Path(folder)
            errors = compile_sources(self.reference.java, sources, classes)
            expected = self.reference.run(classes, [name for name in sources if name not in errors])
            sound = [name for name, outcome in expected.items() if is_sound(self.program, outcome)]
            actual = self.device.run(classes, sound, self.deadline)
        return [name in actual and actual[name].output != expected[name].output for name in sources]
