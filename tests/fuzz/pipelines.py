"""The parallel stream: a source, stages and a terminal operation, over the positions [from, to) of the source.

Until the first `map`, an element names its item, so stages may have effects. After it they are pure.
"""
from dataclasses import replace

import faults
import memory
import statements
from context import Context, Scope, Variable
from expressions import condition
from operations import HASHES
from tree import FIXED, STATEMENT, Node, node

PRIMITIVE_STREAMS = ("int", "long", "double")
# How to get an int from an element of a stream of references.
KEYS = {"Integer": "$", "Long": "$.intValue()", "Double": "$.hashCode()", "Box": "$.count", "Point": "$.x()"}

# Composes x -> a * x + b, packed as a:b, which is associative but does not commute.
AFFINE = "reduce(1L << 32, (p, q) -> (p >>> 32) * (q >>> 32) << 32 | (q >>> 32) * p + q & 0xffffffffL)"
_INTEGER_ENDS = ["sum()", "sum()", "sum()", "reduce(0, (p, q) -> p ^ q)", "reduce(0, (p, q) -> p != 0 ? p : q)",
                 "reduce(-1, (p, q) -> p & q)"]
_NUMBER_ENDS = ["min().orElse(1)", "max().orElse(1)", "toArray()", "toArray()", "reduce((p, q) -> q).orElse(1)"]
ENDS = {
    "int": _INTEGER_ENDS + _NUMBER_ENDS + ["reduce(1, (p, q) -> p * q)", "asLongStream().sum()"],
    "long": _INTEGER_ENDS + _NUMBER_ENDS + [f"map(e -> e | 1L << 32).{AFFINE}"] * 3,
    "double": _NUMBER_ENDS + ["reduce(Double.NEGATIVE_INFINITY, Math::max)"],
}
REFERENCE_ENDS = ["toList()", "toList()", "toArray()", "collect(Collectors.toList())"]


class Pipeline:
    def __init__(self, c: Context, scope: Scope, throws: bool) -> None:
        self.c, self.scope, self.throws = c, scope, throws
        self.element = "int"
        self.named = True  # elements are distinct indices below n, or hold them
        self.effects = True
        self.starts_at_zero = False

    def build(self) -> Node:
        """The body of a lambda that runs the stream and returns its result."""
        c = self.c
        kind = c.weighted({"forEach": 42, "rows": 13, "setAll": 5, "value": 30, "count": 3,
                           "search": 0 if self.throws else 7})
        if kind == "setAll":
            return self._set_all()
        self.effects = kind != "search"
        parts: list[Node | str] = [self._source(any_values=kind in ("value", "search") and not self.throws)]
        if c.chance(.15):
            parts.append(node(STATEMENT, "\n.filter($)", self._lambda("boolean", 2)))
        if self.effects and self.named and kind != "rows" and c.chance(.08):
            parts.append(node(STATEMENT, "\n.peek($)", self._lambda("void", 3)))
        if c.chance(.06):
            parts.append(self._boxed())
        if kind in ("forEach", "rows"):
            action = self._main("void", rows=kind == "rows")
            return node(FIXED, "$\n.forEach($);\nreturn null;\n", Node(FIXED, parts), action)
        if kind == "count":  # without a filter, the JDK would count without running anything
            parts.append(node(FIXED, "\n.filter($)\n.count()", self._main("boolean")))
        else:
            parts.append(self._map(main=True))
            parts += [self._later_stage() for _ in range(c.one_of(0, 0, 0, 1, 1, 2))]
            ends = ENDS.get(self.element, REFERENCE_ENDS)
            parts.append(self._search() if kind == "search" else "\n." + c.pick(ends))
        return node(FIXED, "return $;\n", Node(FIXED, parts))

    def _source(self, any_values: bool) -> str:
        c, scope = self.c, self.scope
        kind = c.weighted({"range": 12, "closed": 1, "long": 1.5, "array": 1.5, "integers": 1, "boxes": 2,
                           "values": 3 * any_values})
        if kind == "values":
            self.element, self.named = c.pick(PRIMITIVE_STREAMS), False
            array = memory.shared(c, scope, f"{self.element}[]", memory.values(self.element, "n"))
            return f"t.mode(Arrays.stream({array}, from, to))"
        if kind == "array":
            return f"t.mode(Arrays.stream({memory.permutation(c, scope)}, from, to))"
        if kind in ("integers", "boxes"):
            self.element = "Integer" if kind == "integers" else "Box"
            made = f"t.numbered{kind.title()}()"
            if c.chance(.4):
                return f"t.mode(Arrays.stream({memory.shared(c, scope, f'{self.element}[]', made)}, from, to))"
            self.starts_at_zero = True
            items = memory.shared(c, scope, f"List<{self.element}>", f"new ArrayList<>(Arrays.asList({made}))")
            return f"t.mode(t.slice({items}, from, to).stream())"
        if kind == "long":
            self.element = "long"
            return "t.mode(LongStream.range(from, to))"
        return "t.mode(IntStream.range(from, to))" if kind == "range" else "t.mode(IntStream.rangeClosed(from, to - 1))"

    def _boxed(self) -> str:
        if self.element not in PRIMITIVE_STREAMS:
            return ""
        self.element = {"int": "Integer", "long": "Long", "double": "Double"}[self.element]
        return "\n.boxed()"

    def _enter(self, returns: str) -> tuple[str, Scope]:
        """The start of a lambda over the current elements, which defines i; and the scope after it."""
        scope = replace(self.scope, owner=self.named and self.effects, returns=returns)
        if self.named and self.element == "int":
            return "i -> {\n", scope
        if self.element in KEYS:
            key = KEYS[self.element].replace("$", "e")
        else:
            key = "(int) e" if self.named else HASHES[self.element].replace("$", "e")
            scope = scope.plus(Variable("e", self.element, capturable=True))
        return f"e -> {{\nint i = {key if self.named else f'Math.floorMod({key}, n)'};\n", scope

    def _lambda(self, returns: str, size: int) -> Node:
        start, scope = self._enter(returns)
        return node(FIXED, start + "$}", statements.body(self.c, scope, size))

    def _main(self, returns: str, rows: bool = False) -> Node:
        c = self.c
        start, scope = self._enter(returns)
        body = statements.row_kernel(c, scope) if rows else statements.body(c, scope, c.between(8, 28))
        if self.throws:
            faults.plant(c, scope, body)
        return node(FIXED, start + "$}", body)

    def _map(self, main: bool) -> Node:
        c = self.c
        target = c.weighted({"int": 5, "long": 4, "double": 2, "Integer": .5, "Point": 3 * c.has("records"),
                             "Box": 2 * c.has("allocation")})
        function = self._main(target) if main else self._lambda(target, 2)
        if target in PRIMITIVE_STREAMS:
            name = "map" if target == self.element else f"mapTo{target.title()}"
        else:
            name = f"<{target}>mapToObj" if self.element in PRIMITIVE_STREAMS else f"<{target}>map"
        self.element, self.named = target, False
        return node(FIXED, f"\n.{name}($)", function)

    def _later_stage(self) -> Node | str:
        kind = self.c.one_of("map", "map", "filter", "filter", "boxed")
        if kind == "filter":
            return node(STATEMENT, "\n.filter($)", self._lambda("boolean", 1))
        return self._boxed() if kind == "boxed" else self._map(main=False)

    def _search(self) -> Node:
        c = self.c
        start, scope = self._enter("boolean")
        # A rare match makes the answer depend on many items.
        test = node(FIXED, f"i % {c.one_of(3, 29, 29, 500)} == 2 && $", condition(c, scope))
        first = f"filter(%s)\n.findFirst().orElse({'1' if self.element in PRIMITIVE_STREAMS else 'null'})"
        form, sign = c.one_of((first, ""), (first, ""), ("anyMatch(%s)", ""), ("noneMatch(%s)", ""),
                              ("allMatch(%s)", "!"))
        return node(FIXED, "\n." + form % f"{start}return {sign}($);\n}}", test)

    def _set_all(self) -> Node:
        c = self.c
        self.starts_at_zero = True
        type_, function, method = c.one_of(
            ("int", "IntUnaryOperator", "applyAsInt"), ("long", "IntToLongFunction", "applyAsLong"),
            ("double", "IntToDoubleFunction", "applyAsDouble"), ("Point", "IntFunction<Point>", "apply"))
        array = memory.owned(c, self.scope, f"{type_}[]", "new Point[n]" if type_ == "Point" else
                             memory.values(type_, "n"))
        return node(FIXED, f"{function} function = $;\nif (t.parallel) Arrays.parallelSetAll({array}, function);\n"
                           f"else for (int j = from; j < to; j++) {array}[j] = function.{method}(j);\n"
                           "return null;\n", self._main(type_))
