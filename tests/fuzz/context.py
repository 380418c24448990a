"""What the generator knows: about the whole program (Context), and at one point in it (Scope)."""
from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TypeVar

from tree import FIXED, Node, node

T = TypeVar("T")

PRIMITIVES = ("int", "long", "float", "double", "byte", "short", "char", "boolean")
MAX_WIDTH = 70  # of w, the number of columns
MAX_REPEATS = 400  # of one statement in one item

# Each program has a few features, so that they meet often and one that is declined does not hide the rest.
FEATURES = {
    "long": .6, "float": .5, "double": .5, "narrow": .4, "division": .5, "library": .5, "loops": .75, "switch": .3,
    "jumps": .5, "methods": .35, "recursion": .04, "jagged": .35, "aliases": .4, "fields": .4, "rows": .3,
    "objects": .25, "allocation": .3, "escape": .4, "scratch": .25, "records": .12, "enums": .1, "boxing": .1,
    "strings": .1, "virtual": .18, "lambdas": .12, "streams": .05, "atomics": .08, "searches": .2,
}


class Reach(IntEnum):
    NOTHING = 0  # only the scope's variables
    STATICS = 1  # also i, n, w and static fields
    EVERYTHING = 2  # also captured variables and `this`


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    assignable: bool = False
    capturable: bool = False
    uniform: bool = False  # the same for all items
    bound: str = ""  # a counter lies in [0, bound); a scratch array has this constant length


@dataclass(frozen=True)
class Scope:
    variables: tuple[Variable, ...]
    reach: Reach = Reach.NOTHING
    owner: bool = False  # i is this item's alone, and effects are allowed
    repeats: int = 1
    depth: int = 0
    labels: tuple[str, ...] = ()
    returns: str = ""  # empty where `return` is not allowed

    def plus(self, *variables: Variable) -> Scope:
        return replace(self, variables=self.variables + variables)

    def of_type(self, type_: str) -> list[Variable]:
        return [v for v in self.variables if v.type == type_]

    def counters(self) -> list[Variable]:
        return [v for v in self.of_type("int") if v.bound]

    def uniform(self) -> Scope:
        return Scope(tuple(v for v in self.variables if v.uniform))

    def in_lambda(self, *parameters: Variable) -> Scope:
        return Scope(tuple(v for v in self.variables if v.capturable) + parameters, self.reach, repeats=self.repeats)


@dataclass(frozen=True)
class Declaration:
    """Data, a method or a class. It appears in the source only while its name is used."""
    name: str
    member: Node
    setup: Node


@dataclass(frozen=True)
class Method:
    name: str
    returns: str
    parameters: tuple[str, ...]
    owner: bool
    repeats: int  # how often an item can afford to call it


class Dice:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def one_of(self, *options: T) -> T:
        return self.random.choice(options)

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)


class Context(Dice):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.features = {name for name, share in FEATURES.items() if self.chance(share)}
        self.types = ["int"] * 4 + [t for t in ("long", "float", "double") if self.has(t)] * 2
        self.types += ["byte", "short", "char", "boolean"] * self.has("narrow")
        self.declarations: list[Declaration] = []
        self.methods: list[Method] = []
        self.budget = 0  # statements left
        self._statics: set[str] = set()
        self._by_purpose: dict[str, list[str]] = {}
        self._names = 0

    def has(self, feature: str) -> bool:
        return feature in self.features

    def any_type(self) -> str:
        return self.pick(self.types)

    def number_type(self) -> str:
        return self.pick([t for t in self.types if t != "boolean"])

    def name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def add_member(self, name: str, member: Node) -> None:
        self.declarations.append(Declaration(name, member, node(FIXED, "")))

    def add_data(self, reach: Reach, type_: str, value: Node | str, watch: str = "", purpose: str = "") -> str:
        """Declares a variable or field that each round sets up. `watch` registers it, with `#` for its name."""
        name = self.name("d")
        storage = self.one_of("", "", "private ", "static ") if self.has("fields") else ""
        if reach == Reach.STATICS or storage == "static ":
            storage = "static "
            self._statics.add(name)
        member = node(FIXED, f"{storage}{type_} {name};\n" if storage else "")
        watch = watch.replace("#", f'"{name}", {name}')
        setup = node(FIXED, f"{'' if storage else type_ + ' '}{name} = $;{watch and ' ' + watch + ';'}\n", value)
        self.declarations.append(Declaration(name, member, setup))
        self._by_purpose.setdefault(purpose, []).append(name)
        return name

    def existing(self, reach: Reach, purpose: str) -> list[str]:
        return [name for name in self._by_purpose.get(purpose, []) if self.reaches(reach, name)]

    def reaches(self, reach: Reach, name: str) -> bool:
        return reach == Reach.EVERYTHING or name in self._statics
