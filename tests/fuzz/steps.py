"""The streams and offloaded methods of a whole program. Their arithmetic is plain: what varies is what they reach."""
from dataclasses import dataclass, replace
from enum import Enum

from context import Dice
from state import GRIDS, LOOSE, SCALARS, SHEETS, SLOTS, TABLES, VECTORS, Types, element, mentioned
from tree import FIXED, Node, block, node, statement, text

STREAM_OF = {"int": "map", "long": "mapToLong", "double": "mapToDouble"}
THROWS = ("if (i == bad) throw new IllegalStateException();", "int unused = 1 / (i ^ bad);",
          "int unused = Trace.ONE[i == bad ? 1 : 0];", "int unused = (i == bad ? null : Trace.ONE).length;")
# What follows a stream of longs. Each gives the same long however the stream is split.
FOLDS = ("sum()", "sum()", "min().orElse(0)", "max().orElse(0)", "reduce(0, (x, y) -> x ^ y)",
         "reduce((x, y) -> y).orElse(0)", "filter(x -> (x & 1) == 0).count()", "summaryStatistics().getSum()",
         "mapToDouble(x -> x & 255).average().orElse(0) > 127 ? 1 : 2")
COLLECTS = ("toArray()", "toArray()", "filter(x -> (x & 3) != 0).toArray()", "boxed().toList()", "sorted().toArray()",
            "boxed().collect(Collectors.toList())", "boxed().collect(Collectors.summingLong(x -> x))",
            "boxed().collect(Collectors.groupingBy(x -> x & 3, TreeMap::new, Collectors.counting())).toString()",
            "collect(ArrayList<Long>::new, ArrayList::add, ArrayList::addAll)")
SEARCHES = ("filter(x -> (x & 31) == k).findFirst().orElse(-1)", "anyMatch(x -> (x & 255) == k) ? 1 : 2",
            "allMatch(x -> (x & 127) != k) ? 1 : 2")
ENDS = {"fold": FOLDS, "collect": COLLECTS, "search": SEARCHES}


class Fault(Enum):
    """What the item `bad` does."""
    NONE = 0
    LEAVES = 1  # it calls code that only the JVM can run
    THROWS = 2  # which leaves the data in one known state
    INTERRUPTS = 3  # it throws amid other items' writes; to repeat the step with the same `epoch` finishes them


@dataclass(frozen=True)
class Step:
    name: str
    body: Node
    fault: Fault
    is_method: bool
    parameters: tuple[str, ...]  # slots and scalars that are passed, where the others are read from fields


@dataclass(frozen=True)
class Item:
    """Where the item `i` works."""
    first: str
    limit: str
    row: str
    column: str
    owns_column: bool = False  # it alone writes that column of every row, so aliases among rows do no harm
    loop: str = ""  # over `j`
    stays: bool = False  # its column may be the last, so no index can be moved
    targets: tuple[tuple[str, str], ...] = ()  # slots that it writes, each with its element


class Steps(Dice):
    """Makes steps that share a few slots."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        kinds = {"int": 3, "long": 2, "float": 2, "double": 3, "short": .5, "byte": .7}
        self.types = Types(self.weighted(kinds), self.weighted(kinds))
        self.slots = ["a", "b", *self.random.sample(TABLES, 2)]
        self.slots += [slot for slot in ("c", "cube", "p", *LOOSE) if slot not in self.slots and self.chance(.35)]
        self.is_static = self.chance(.5)

    def _item(self, by: str) -> Item:
        if by == "column":
            column = self.weighted({"i": 6, "i + t": 2, "w - 1 - i": 1, "order[i]": 1})
            looped = self.chance(.2)
            item = Item("lo", "w", "j" if looped else self.one_of("t", "t", "t + 1", "0"), column, True,
                        "for (int j = 0; j < h; j++)" * looped)
            return replace(item, limit="w / 2", column="2 * i") if self.chance(.1) else item
        if by == "row":
            looped = self.chance(.75)
            return Item("lo", "h", self.weighted({"i": 5, "i + t": 2, "h - 1 - i": 1}), "j" if looped else "t",
                        loop="for (int j = 0; j < w; j++)" * looped)
        return Item("0", "h * w", self.one_of("i / w", "i / w", "i / w + t"), "i % w")

    def _any_item(self) -> Item:
        return self._item(self.weighted({"column": 5, "row": 3, "cell": 3}))

    def _writer(self) -> Item:
        item = self._any_item()
        slots = [slot for slot in self.slots if item.owns_column or slot in TABLES]
        chosen = self.random.sample(slots, self.one_of(1, 1, 1, 2))
        return replace(item, targets=tuple((slot, element(slot, item.row, item.column)) for slot in chosen))

    def _read(self, item: Item) -> str:
        written, slot = dict(item.targets), self.pick(self.slots)
        rows_written = set(written) - set(SHEETS)
        may_alias = slot not in SHEETS and bool(rows_written) and bool({slot, *rows_written} & set(LOOSE))
        if may_alias and not item.owns_column:
            return self.pick(item.targets)[1]
        if slot in written and (slot != "cube" or self.chance(.2)):
            return written[slot]
        if slot == "cells" and self.chance(.4):
            return f"cells[{item.row}].value"
        row, column = item.row, item.column
        if not item.stays and self.chance(.4):
            row = self.one_of("t", "t + 1", "0", "i % h", "h - 1")
        if not item.stays and not may_alias and self.chance(.4):
            column = self.one_of(f"{column} + 1", f"{column} + 1", "t", "i % w", "order[i % w]")
        return element(slot, row, column, "t + 1")

    def _value(self, item: Item, first: str = "") -> Node:
        kind = self.types.element
        reads = [node(kind, f"({kind}) {read}") for read in (first or self._read(item), self._read(item))]
        return node(kind, f"mix($, $, {self.one_of('k', 'k', 't', 'i')})", *reads)

    def _looped(self, item: Item, body: Node) -> Node:
        return node(FIXED, item.loop + " {\n$}\n", body) if item.loop else body

    def _writes(self, item: Item) -> Node:
        stores = []
        for slot, target in item.targets:
            condition = self.weighted({"": 6, "if ((i + t) % 3 != 0) ": 1, f"if ({self._read(item)} > 0) ": 1})
            kind = self.types.sheet if slot in SHEETS else self.types.element
            stores.append(statement(f"{condition}{target} = ({kind}) $;", self._value(item, target * self.chance(.6))))
        return self._looped(item, block(stores))

    def _term(self, item: Item, fault: Fault) -> Node:
        """Statements that leave a long in `sum`."""
        return node(FIXED, f"{self._fault(fault)}long sum = i;\n$",
                    self._looped(item, statement("sum += (long) $;", self._value(item))))

    def _fault(self, fault: Fault) -> str:
        if fault is Fault.NONE:
            return ""
        return ("if (i == bad) Trace.aside();" if fault is Fault.LEAVES else self.pick(THROWS)) + "\n"

    def _range(self, item: Item) -> str:
        return f"IntStream.range({item.first}, {item.limit}).parallel()"

    def _for_each(self, fault: Fault) -> Node:
        item = self._writer()
        counts = self.weighted({"": 12, "counter.addAndGet(i);\n": 1, "adder.add(k);\n": .5,
                                "bins.incrementAndGet((i + k) & 15);\n": .7,
                                "mine.incrementAndGet();\n": 2 * (fault is not Fault.INTERRUPTS)})
        effects, check = "$" + counts, self._fault(fault)
        if fault is Fault.INTERRUPTS:
            effects += "done[i] = epoch;\n"
        body = check + effects if self.chance(.5) else effects + check
        if fault is Fault.INTERRUPTS:
            body = "if (done[i] == epoch) return;\n" + body
        stream = f"{self._range(item)}.forEach(i -> {{\n{body}}});\n"
        if "mine" in counts:
            stream = f"AtomicInteger mine = new AtomicInteger();\n{stream}total += mine.get();\n"
        return node(FIXED, stream, self._writes(item))

    def _result(self, fault: Fault, ends: tuple[str, ...]) -> Node:
        item = self._any_item()
        longs = f"{self._range(item)}.mapToLong(i -> {{\n$return sum;\n}}).{self.pick(ends)}"
        return node(FIXED, f"long result = {f'Trace.hash({longs})' if ends is COLLECTS else longs};\n"
                           "total = total * 31 + result;\n", self._term(item, fault))

    def _new_vector(self) -> Node:
        target, maps = self.one_of("a", "b"), STREAM_OF[self.types.element]
        item = Item("0", "pitch", "t", "i", True, stays=True)
        if self.chance(.6):
            return node(FIXED, f"{target} = {self._range(item)}.{maps}(i -> $).toArray();\n", self._value(item))
        item = replace(item, targets=((target, f"{target}[i]"),))
        # An array may be longer than `pitch`.
        return node(FIXED, f"Arrays.parallelSetAll({target}, i -> i < pitch ? $ : 0);\n", self._value(item))

    def _references(self) -> Node:
        """A stream that makes, moves or starts from objects."""
        grid, kind = self.one_of(*GRIDS), self.types.element
        item = Item("lo", "h", "i", "j", loop="for (int j = 0; j < w; j++)", targets=((grid, f"{grid}[i][j]"),))
        made = f"{kind}[] made = new {kind}[pitch];\n{item.loop} made[j] = $;\n"
        each, rows = f"{self._range(item)}.forEach(i -> {{\n", self.one_of(grid, "z")
        form = self.one_of(
            f"{each}{made}{grid}[i] = made;\n}});",
            f"{each}{made}{item.loop} {grid}[i][j] = made[w - 1 - j];\n}});",
            f"{each}{kind}[] old = p[i];\np[i] = q[i];\nq[i] = old;\nold[t]++;\n}});",
            f"{each}cells[i].value = mix(cells[i].value, a[t], k);\ncells[i].visits++;\n}});",
            f"{each}Cell made = new Cell(cells[i].items);\nmade.visits = cells[i].visits + k;\ncells[i] = made;\n}});",
            "Arrays.stream(cells, lo, h).parallel().forEach(cell -> cell.items[t] = mix(cell.value, b[t], k));",
            f"Arrays.asList({grid}).parallelStream().forEach(each -> each[t] = mix(each[t + 1], a[t], k));",
            f"total += Arrays.stream({rows}).parallel().mapToLong(each -> (long) each[t]).sum();",
            f"{grid} = IntStream.range(0, ROWS).parallel().mapToObj(i -> {{\n{kind}[] made = {grid}[i].clone();\n"
            f"made[t] += k;\nreturn made;\n}}).toArray({kind}[][]::new);")
        return node(FIXED, form + "\n", *[self._value(item)] * form.count("$"))

    def _method(self, fault: Fault) -> Node:
        loops = []
        for _ in range(self.one_of(1, 1, 2)):
            sums = self.chance(.25)
            item = self._any_item() if sums else self._writer()
            # Bromo cannot tell these subscripts apart, and would leave the loop sequential.
            while not sums and (item.column == "order[i]" or "i / w" in item.row):
                item = self._writer()
            body = node(FIXED, "$result += sum;\n", self._term(item, fault)) if sums else node(
                FIXED, "$" + self._fault(fault), self._writes(item))
            loops.append(statement(f"for (int i = {item.first}; i < {item.limit}; i++) {{\n$}}", body))
        template = "for (int again = 0; again <= t % 3; again++) {\n$}\n" if self.chance(.25) else "$"
        return node(FIXED, f"long result = 0;\n{template}return result;\n", block(loops))

    def make(self, name: str) -> Step:
        kind = self.weighted({"each": 10, "fold": 3, "collect": 1.5, "search": 1, "references": 2, "method": 4,
                              "vector": 1.2 * (self.types.element in STREAM_OF)})
        throws = {"each": Fault.INTERRUPTS, "fold": Fault.THROWS, "collect": Fault.THROWS, "method": Fault.THROWS}
        fault = self.weighted({Fault.NONE: 16, Fault.LEAVES: 1, throws[kind]: 3}) if kind in throws else Fault.NONE
        if fault is Fault.LEAVES and kind == "method":
            fault = Fault.NONE
        if kind in ENDS:
            body = self._result(fault, ENDS[kind])
        elif kind in ("each", "method"):
            body = self._for_each(fault) if kind == "each" else self._method(fault)
        else:
            body = self._new_vector() if kind == "vector" else self._references()
        passed = kind == "method" or (kind not in ("vector", "references") and self.chance(.5))
        return Step(name, body, fault, kind == "method",
                    tuple(mentioned(text(body, {}), (*SCALARS, *SLOTS))) if passed else ())


def arguments(step: Step, dice: Dice) -> str:
    """What one call passes. A method is sequential, so its arguments may be the same array."""
    given = {name: name for name in step.parameters}
    for kind, loose in ((VECTORS, "u"), (GRIDS, "z"), (SHEETS, "f")):
        names = [name for name in kind if name in given]
        if step.is_method and dice.chance(.2):
            given |= {name: dice.one_of(*kind, loose) for name in names}
        elif step.fault is not Fault.INTERRUPTS and dice.chance(.4):
            given |= dict(zip(names, dice.random.sample(names, len(names))))
    return "".join(f", {value}" for value in given.values())
