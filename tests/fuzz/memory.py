"""Captured data, and accesses to it that are in bounds and free of races.

An item has an index i in [0, n). Anyone may read an input. An element of an output belongs to at most one item.
Arrays are mostly just as long as their indices need, so that a range proof that is off by one matters.
"""
from collections.abc import Callable
from dataclasses import dataclass

from context import Context, Scope
from tree import FIXED, Node, node

AnyInt = Callable[[], Node]


def _array(c: Context, scope: Scope, type_: str, value: str, watch: str) -> str:
    # Arrays with one purpose have one layout, so they may be the same array.
    purpose = f"{type_} {value} {watch}"
    known = c.existing(scope.reach, purpose)
    if known and c.chance(.7):
        return c.pick(known)
    if known and c.has("aliases"):
        value = f"t.flip() ? {c.pick(known)} : {value}"
    return c.add_data(scope.reach, type_, value, watch, purpose)


def shared(c: Context, scope: Scope, type_: str, value: str) -> str:
    return _array(c, scope, type_, value, "t.input(#)")


def owned(c: Context, scope: Scope, type_: str, value: str, layout: str = "0, 1, 1, 1") -> str:
    return _array(c, scope, type_, value, f"t.output(#, {layout})")


def values(type_: str, length: str) -> str:
    return f"({type_}[]) t.values({type_}.class, {length})"


def rows(type_: str, count: str, least: str, most: str) -> str:
    return f"({type_}[][]) t.rows({type_}.class, {count}, {least}, {most})"


def permutation(c: Context, scope: Scope) -> str:
    return shared(c, scope, "int[]", "t.permutation()")


def column(c: Context, scope: Scope, bound: str, any_int: AnyInt) -> Node:
    """An index in [0, bound)."""
    counters = [v.name for v in scope.counters() if v.bound == bound]
    if counters and c.chance(.9):
        k = c.pick(counters + counters[-1:])
        return node(FIXED, k if c.chance(.85) else f"({bound} - 1 - {k})")
    if c.chance(.3):
        return node(FIXED, f"Math.floorMod($, {bound})", any_int())
    return node(FIXED, str(c.between(0, int(bound) - 1)) if bound.isdigit() else c.one_of("0", f"({bound} - 1)"))


def index(c: Context, scope: Scope, any_int: AnyInt) -> tuple[Node, str]:
    """An index into an input, and the length that it needs."""
    step, width = c.between(1, 4), c.one_of("w", "w", "3", "8", "32", "37")
    if scope.counters() and c.chance(.65):
        counter = c.pick(scope.counters())
        k, bound = counter.name, counter.bound
        form, length = c.one_of(
            (k, bound), (f"i * {bound} + {k}", f"n * {bound}"), (f"i * {bound} + {k}", f"n * {bound}"),
            (f"{k} * n + i", f"n * {bound}"), (f"i + {k}", f"n + {bound} - 1"),
            (f"i / w * {bound} + {k}", f"((n - 1) / w + 1) * {bound}"), (f"i % w * {bound} + {k}", f"w * {bound}"),
            (f"{k} * w + i % w", f"w * {bound}"), (f"Math.min(Math.max(i + {k} - {step}, 0), n - 1)", "n"))
    elif c.chance(.4):
        form, length = "i", "n"
    else:
        form, length = c.one_of(
            (f"i + {step}", f"n + {step}"), ("n - 1 - i", "n"), (f"i * {step + 1} + {step}", f"n * {step + 1}"),
            (f"i / {width}", f"(n - 1) / {width} + 1"), (f"i % {width}", width), (f"(i + {step}) % n", "n"),
            (f"Math.max(i - {step}, 0)", "n"), (f"Math.min(i + {step}, n - 1)", "n"), ("i >> 1", "(n + 1) / 2"),
            ("Math.max(0, Math.min($, n - 1))", "n"), ("$ & 15", "16"), ("$ >>> 27", "32"), ("(char) $ % n", "n"),
            ("Math.floorMod($, n)", "n"), ("$ % 5 + 4", "9"), ("(byte) $ + 128", "256"), (str(step), "5"),
            (shared(c, scope, "int[]", "t.indices()") + "[i]", "n"))
    return node(FIXED, form, *[any_int() for _ in range(form.count("$"))]), length


def element(c: Context, scope: Scope, type_: str, maker: str, any_int: AnyInt) -> Node:
    """An element of an input array or list of references, which Round's method `maker` fills."""
    at, length = index(c, scope, any_int)
    if c.chance(.25):
        made = c.one_of("new ArrayList<>(Arrays.asList(%s))", "Arrays.asList(%s)") % f"t.{maker}({length})"
        return node(FIXED, shared(c, scope, f"List<{type_}>", made) + ".get($)", at)
    return node(FIXED, shared(c, scope, f"{type_}[]", f"t.{maker}({length})") + "[$]", at)


def read(c: Context, scope: Scope, type_: str, any_int: AnyInt) -> Node:
    if scope.owner and c.chance(.2):
        return node(type_, "$", place(c, scope, type_, any_int))
    if c.chance(.1):
        return _guarded_read(c, scope, type_)
    at, length = index(c, scope, any_int)
    if c.has("jagged") and "*" not in length and c.chance(.4):
        if c.chance(.3):
            table = shared(c, scope, f"{type_}[][]", rows(type_, length, "1", "7"))
            return node(type_, f"{table}[$][0]", at)
        bound = c.pick(["w", "3"] + [v.bound for v in scope.counters()] * 2)
        if c.chance(.25):
            table = shared(c, scope, f"{type_}[][]", rows(type_, bound, length, length))
            return node(type_, f"{table}[$][$]", column(c, scope, bound, any_int), at)
        table = shared(c, scope, f"{type_}[][]", f"t.repeatSome({rows(type_, length, bound, bound)})")
        return node(type_, f"{table}[$][$]", at, column(c, scope, bound, any_int))
    return node(type_, shared(c, scope, f"{type_}[]", values(type_, length)) + "[$]", at)


def _guarded_read(c: Context, scope: Scope, type_: str) -> Node:
    """A read that would fault if it were hoisted above its guard, or done in a masked lane."""
    k = c.pick(scope.of_type("int")).name
    full = values(type_, "n")
    value, form = c.one_of(
        (full, "i > 0 ? #[i - 1]"), (full, "i + 1 < n ? #[i + 1]"), (full, f"{k} >= 0 && {k} < n ? #[{k}]"),
        (values(type_, "t.below(2 * n)"), "i < #.length ? #[i]"), (f"t.flip() ? null : {full}", "# != null ? #[i]"))
    form = form.replace("#", shared(c, scope, f"{type_}[]", f"({value})"))
    return node(type_, f"({form} : {'false' if type_ == 'boolean' else f'({type_}) 1'})")


@dataclass(frozen=True)
class Layout:
    index: str  # `$` is a column below `count`
    length: str
    base: str = "0"
    step: str = "1"
    count: str = "1"
    stride: str = "1"


def _layout(c: Context, scope: Scope) -> Layout:
    in_loop = bool(scope.counters()) and c.chance(.75)
    if in_loop or c.chance(.2):
        count = c.pick(scope.counters()).bound if in_loop else c.one_of("2", "3", "w")
        return c.one_of(Layout(f"i * {count} + $", f"n * {count}", step=count, count=count),
                        Layout(f"i * {count} + $", f"n * {count}", step=count, count=count),
                        Layout(f"i * ({count} + 1) + $", f"n * ({count} + 1)", step=f"{count} + 1", count=count),
                        Layout("$ * n + i", f"n * {count}", count=count, stride="n"))
    if c.chance(.6):
        return Layout("i", "n")
    return c.one_of(Layout("i + 3", "n + 5", base="3"), Layout("n - 1 - i", "n", base="n - 1", step="-1"),
                    Layout("2 * i + 1", "2 * n", base="1", step="2"), Layout("n + i", "2 * n", base="n"))


def place(c: Context, scope: Scope, type_: str, any_int: AnyInt) -> Node:
    """A location that this item owns."""
    if c.has("jagged") and c.chance(.4):
        if c.chance(.2):
            grid = _array(c, scope, f"{type_}[][]", rows(type_, "(n - 1) / w + 1", "w", "w"), "t.grid(#, w)")
            return node(FIXED, f"{grid}[i / w][i % w]")
        bound = c.pick(["w"] + [v.bound for v in scope.counters()] * 3)
        table = owned(c, scope, f"{type_}[][]", rows(type_, "n", bound, c.one_of(bound, bound, f"{bound} + 3")))
        return node(FIXED, f"{table}[i][$]", column(c, scope, bound, any_int))
    if c.chance(.05):
        order = permutation(c, scope)
        scattered = _array(c, scope, f"{type_}[]", values(type_, "n"), f"t.scattered(#, {order})")
        return node(FIXED, f"{scattered}[{order}[i]]")
    layout = _layout(c, scope)
    array = owned(c, scope, f"{type_}[]", values(type_, layout.length),
                  f"{layout.base}, {layout.step}, {layout.count}, {layout.stride}")
    columns = [column(c, scope, layout.count, any_int) for _ in range(layout.index.count("$"))]
    return node(FIXED, f"{array}[{layout.index}]", *columns)


def beside_output(c: Context, scope: Scope, type_: str) -> Node:
    """A read of the half of an output that nobody writes."""
    layout, at = c.one_of(("n, 1, 1, 1", "n - 1 - i"), ("1, 2, 1, 1", "(i + 1) % n * 2"))
    return node(type_, f"{owned(c, scope, f'{type_}[]', values(type_, '2 * n'), layout)}[{at}]")
