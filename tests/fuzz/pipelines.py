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

# In these, $K is an int made of the element e, and $M is a modulus.
COLLECTORS = [
    "groupingBy(e -> $K % $M, Collectors.counting())",
    "groupingBy(e -> (long) ($K % $M) << 32, Collectors.summingInt(e -> $K))",
    "groupingBy(e -> (char) ($K % $M), Collectors.summingLong(e -> $K * 3_000_000_000L))",
    "groupingBy(e -> $K % $M / 4.0, Collectors.averagingInt(e -> $K))",
    "groupingBy(e -> $K % $M > 2, Collectors.summingDouble(e -> $K % 1000))",
    "groupingBy(e -> $K % $M, LinkedHashMap::new, Collectors.averagingLong(e -> $K))",
    "partitioningBy(e -> $K % $M == 0, Collectors.counting())",
    "toMap(e -> $K % $M, e -> (long) $K, (p, q) -> p != 0 ? p : q)",
    "toMap(e -> $K % $M, e -> $K, Integer::sum, TreeMap::new)",
]
CONTAINERS = [
    "collect(() -> new long[$M], (h, e) -> h[Math.floorMod($K, $M)] += $K, "
    "(h, g) -> Arrays.setAll(h, j -> h[j] + g[j]))",
    "collect(() -> new int[2], (h, e) -> h[h[0] = 1] = $K, (h, g) -> System.arraycopy(g, 0, h, 0, 2 * g[0]))",
]
# Each of these may leave some elements unevaluated.
SLICES = ["limit($M)", "skip($M)", "skip($M / 2).limit($M)", "takeWhile(e -> $K % $M != 1)"]


class Pipeline:
    def __init__(self, c: Context, scope: Scope, throws: bool) -> None:
        self.c, self.scope, self.throws = c, scope, throws
        self.element = "int"
        self.named = True  # elements are distinct indices below n, or hold them
        self.effects = True
        self.starts_at_zero = False
        self.is_filtered = False

    def build(self) -> Node:
        """The body of a lambda that runs the stream and returns its result."""
        c = self.c
        kind = c.weighted({"forEach": 42, "rows": 13, "setAll": 5, "value": 30, "count": 3, "stateful": 30,
                           "search": 0 if self.throws else 7})
        if kind == "setAll":
            return self._set_all()
        slices = kind == "stateful" and not self.throws and c.chance(.4)
        self.effects = kind != "search" and not slices
        parts: list[Node | str] = [self._source(any_values=kind in ("value", "search") and not self.throws)]
        if c.chance(.15):
            self.is_filtered = True
            parts.append(node(STATEMENT, "\n.filter($)", self._lambda("boolean", 2)))
        if self.effects and self.named and kind != "rows" and c.chance(.08):
            parts.append(node(STATEMENT, "\n.peek($)", self._lambda("void", 3)))
        if c.chance(.06):
            parts.append(self._boxed())
        if kind in ("forEach", "rows"):
            action = self._main("void", rows=kind == "rows")
            return node(FIXED, "$\n.forEach($);\nreturn null;\n", Node(FIXED, parts), action)
        if kind == "stateful":
            return self._stateful(parts + [self._map(main=True)], slices)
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
                           "values": 3 * any_values, "concat": 1, "iterate": .7})
        if kind == "concat":
            middle = "(from + to) / 2"
            return f"t.mode(IntStream.concat(IntStream.range(from, {middle}), IntStream.range({middle}, to)))"
        if kind == "iterate":
            return "t.mode(IntStream.iterate(from, j -> j + 1)).limit(to - from)"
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

    def _filled(self, form: str) -> str:
        """A stage or an end, with its key and its modulus."""
        key = KEYS.get(self.element) or HASHES[self.element]
        modulus = self.c.one_of(2, 7, 61, 300, 1009)
        return "\n." + form.replace("$K", f"({key.replace('$', 'e')})").replace("$M", str(modulus))

    def _expansion(self) -> str:
        c, title = self.c, self.element.title()
        copies = f"Math.floorMod($K, {c.one_of(3, 5, 120)})"
        if self.element not in PRIMITIVE_STREAMS:
            return self._filled(f"flatMap(e -> IntStream.range(0, {copies}).mapToObj(k -> e))")
        if c.chance(.4):
            return self._filled(f"mapMulti((e, to_) -> {{ for (int k = 0; k < {copies}; k++) to_.accept(e - k); }})")
        mapping = "map" if self.element == "int" else f"mapTo{title}"
        return self._filled(f"flatMap(e -> IntStream.range(0, {copies}).{mapping}(k -> e * (k - 7)))")

    def _stateful(self, parts: list[Node | str], slices: bool) -> Node:
        """Stages that need more than one element, and ends that fill containers."""
        c = self.c
        if not self.is_filtered and not slices and self.element in PRIMITIVE_STREAMS and c.chance(.15):
            parts += ["\n.map(e -> Round.onJvm(e))", self._map(main=False)]
        elif c.chance(.4):
            parts.append(node(STATEMENT, "\n.filter($)", self._lambda("boolean", 1)))
        if slices:
            parts.append(self._filled(c.pick(SLICES)))
        if c.chance(.3):
            parts.append(self._expansion())
        if c.chance(.15):
            parts.append(self._filled("dropWhile(e -> $K % $M != 1)"))
        if self.element in PRIMITIVE_STREAMS:
            parts += [f"\n.{stage}()" for stage in ("distinct", "sorted") if c.chance(.25)]
        end = c.weighted({"plain": 4, "collector": 4, "container": 1.5, "scan": self.element == "int"})
        if end == "collector":
            parts += [self._boxed(), self._filled(f"collect(Collectors.{c.pick(COLLECTORS)})")]
        elif end == "container":
            parts.append(self._filled(c.pick(CONTAINERS)))
        else:
            parts.append("\n.toArray()" if end == "scan" else "\n." + c.pick(ENDS.get(self.element, REFERENCE_ENDS)))
        return node(FIXED, "return t.scanned($);\n" if end == "scan" else "return $;\n", Node(FIXED, parts))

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
