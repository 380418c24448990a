"""Java text as a tree, cut where it can be shrunk.

Whatever keeps a program safe (an index's range, a divisor's guard, a loop's counter) is fixed text and never a
node. So dropping a statement, or replacing an expression with another of its kind, keeps a program deterministic.
"""
from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

SUPPORT = Path(__file__).resolve().parent / "support"
STATEMENT = "statement"  # may be dropped
BLOCK = "block"  # may stand in for the statement that holds it
FIXED = "fixed"  # only its children may change


@dataclass(eq=False)
class Node:
    kind: str  # one of the above, or an expression's type
    parts: list[Node | str]


Edits = Mapping[Node, Node]


def node(kind: str, template: str, *holes: Node | str) -> Node:
    """Fills each `$` of the template. An `@` marks the local name after it as declared here."""
    first, *rest = template.split("$")
    parts: list[Node | str] = [first]
    for hole, after in zip(holes, rest, strict=True):
        parts += [hole, after]
    return Node(kind, parts)


def statement(template: str, *holes: Node | str) -> Node:
    return node(STATEMENT, template + "\n", *holes)


def block(statements: Iterable[Node]) -> Node:
    return Node(BLOCK, list(statements))


def resolve(root: Node, edits: Edits) -> Node:
    while root in edits:
        root = edits[root]
    return root


def walk(root: Node, edits: Edits) -> Iterator[Node]:
    root = resolve(root, edits)
    yield root
    for part in root.parts:
        if isinstance(part, Node):
            yield from walk(part, edits)


def text(root: Node, edits: Edits) -> str:
    return "".join([part if isinstance(part, str) else text(part, edits) for part in resolve(root, edits).parts])


def declares_its_locals(marked: str) -> bool:
    return set(re.findall(r"\b[vkL]\d+\b", marked)) <= set(re.findall(r"@(\w+)", marked))


def lay_out(marked: str) -> str:
    lines, depth = [], 0
    for line in marked.replace("@", "").splitlines():
        depth -= line.startswith("}")
        lines.append("    " * depth + line if line else "")
        depth += line.endswith("{")
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Program(ABC):
    SUPPORT_CLASSES: ClassVar[tuple[str, ...]]

    seed: int
    faults: bool  # an item may throw, whether or not it also catches
    throws: bool  # the exception may leave the stream or the method

    @abstractmethod
    def roots(self, edits: Edits) -> list[Node]:
        """All that can be shrunk."""

    @abstractmethod
    def marked(self, name: str, edits: Edits) -> str:
        """The source, with its locals' declarations marked."""

    def source(self, name: str, edits: Edits) -> str:
        return lay_out(self.marked(name, edits))

    def is_plain(self) -> bool:
        """Whether it only respells a regular loop nest, and so should get a good schedule."""
        return False

    def stand_alone(self, edits: Edits) -> str:
        """The program with the support classes after it, in one file."""
        files = [self.source(class_name(self.seed), edits)]
        files += [(SUPPORT / f"{name}.java").read_text() for name in self.SUPPORT_CLASSES]
        imports = re.compile(r"^import .*\n", re.MULTILINE)
        return "".join(sorted(set(imports.findall("".join(files)))) + [imports.sub("", file) for file in files])


def class_name(seed: int) -> str:
    return f"P{seed}"
