"""Expressions that never throw, and have exactly the type asked for.

A `Box` is the item's own, made by it or captured, so it may be changed. A `SharedBox` is any box, or null.
"""
import re
from dataclasses import replace

import memory
from context import MAX_REPEATS, PRIMITIVES, Context, Method, Reach, Scope, Variable
from operations import CONSTANTS, DIVISIONS, HASHES, LIBRARY, OPERATORS, WRAPPERS
from tree import FIXED, Node, node

BOX_FIELDS = {"int": "count", "long": "total", "float": "weight", "double": "mass", "byte": "tag", "short": "rank",
              "char": "letter", "boolean": "flag"}

# Ways to get an int from an object, by the feature that allows them. `#` is a fresh name.
USES = {
    "objects": ["(<SharedBox> == <SharedBox> ? 1 : 0)", "Box.sum(<SharedBox>)", "(<SharedBox> == null ? 2 : 3)",
                "(<Object> instanceof Box @# ? #.count : 5)"],
    "allocation": ["<Box>.count", "(<Box> == <Box> ? 1 : 0)", "<Box>.bump(<int>)", "Box.sum(<Box>)"],
    "records": ["<Point>.x()", "Float.floatToIntBits(<Point>.y())", "<Point>.plus(<Point>).x()"],
    "enums": ["<Color>.ordinal()", "<Color>.shade", "(<Color> == Color.RED ? 1 : 0)", "<Color>.mix(<int>)",
              "(switch (<Color>) { case RED -> <int>; case BLUE -> <int>; default -> 4; })"],
    "boxing": ["<Integer>.intValue()", "(<Integer> + 1)", "(<Integer>.equals(<Integer>) ? 1 : 0)",
               "(<Object> instanceof Integer @# ? #.intValue() : 6)"],
    "strings": ["<String>.length()", "(<String>.charAt(0) + 0)", "Text.at(<String>, <int>)"],
    "virtual": ["<Shape>.area(<int>)", "<Shape>.area(<int>)", "<Shape>.twice(<int>)", "<Shape>.sides()",
                "(<Shape> instanceof Square @# ? #.side : 7)", "(<Shape> instanceof Polygon ? 1 : 0)",
                "((Shape) (Object) <Shape>).sides()"],
    "lambdas": ["<IntBinaryOperator>.applyAsInt(<int>, <int>)"],
}

# For each reference type: the method of Round that makes inputs, and ways to make one in an item.
SOURCES = {
    "Point": ("points", ["new Point(<int>, <float>)", "<Point>.plus(<Point>)"]),
    "Color": ("colors", ["Color.RED", "Color.GREEN", "Color.BLUE"]),
    "Integer": ("integers", ["Integer.valueOf(<int>)"]),
    "String": ("strings", ['"bromo"', '"\\u03b2eta"']),
    "Shape": ("shapes", ["((Shape) new Square(<int>))", "((Shape) new Circle(<int>))"]),
    "Object": ("objects", ["((Object) <SharedBox>)", "((Object) <Integer>)"]),
    "SharedBox": ("sharedBoxes", ["((Box) null)", "Box.after(<SharedBox>)"]),
    "Box": ("", ["new Box(<int>)", "new Box(<int>)", "new Box(<int>, <Box>)", "<Box>.copy()", "<Box>.nextOrSelf()"]),
}


def java_type(type_: str) -> str:
    return "Box" if type_ == "SharedBox" else type_


def fill(c: Context, scope: Scope, kind: str, form: str, depth: int) -> Node:
    """Makes a node from a form, with an expression for each `<type>`."""
    if "#" in form:
        form = form.replace("#", c.name("v"))
    pieces = re.split(r"<(\w+)>", form)
    return Node(kind, [expression(c, scope, p, depth) if k % 2 else p for k, p in enumerate(pieces)])


def hashed(value: Node | str, type_: str) -> Node:
    return node(FIXED, HASHES[type_], value)


def any_int(c: Context, scope: Scope, depth: int = 1) -> memory.AnyInt:
    return lambda: expression(c, scope, "int", depth)


def condition(c: Context, scope: Scope, depth: int = 2) -> Node:
    return expression(c, scope.uniform() if c.chance(.25) else scope, "boolean", depth)


def expression(c: Context, scope: Scope, type_: str, depth: int) -> Node:
    if type_ not in PRIMITIVES:
        return _reference(c, scope, type_, depth)
    if type_ == "boolean" and c.chance(.6 if depth > 0 else .8):
        return _comparison(c, scope, depth)
    if depth <= 0 or c.chance(.12):
        return _leaf(c, scope, type_, depth)
    number = type_ != "boolean"
    uses = [form for feature, forms in USES.items() if c.has(feature) for form in forms]
    methods = [m for m in c.methods if m.returns == type_ and m.repeats >= scope.repeats and m.owner <= scope.owner]
    assignable = [v.name for v in scope.of_type(type_) if v.assignable]
    choice = c.weighted({
        "operator": 10 * (type_ in OPERATORS), "cast": number * (2 if type_ in OPERATORS else 10), "ternary": 1.5,
        "division": 2 * (c.has("division") and type_ in DIVISIONS), "box": .5 * c.has("boxing"),
        "library": 3 * (c.has("library") and type_ in LIBRARY), "object": 5 * (number and bool(uses)),
        "call": 1.5 * (bool(methods) and scope.reach > Reach.NOTHING), "update": .4 * (number and bool(assignable)),
        "stream": 1.5 * (c.has("streams") and number and scope.repeats * 8 <= MAX_REPEATS)})
    if choice == "call":
        return call(c, scope, c.pick(methods))
    if choice == "stream":
        return node(type_, f"(({type_}) $)", _inner_stream(c, scope))
    if choice == "ternary":
        return _ternary(c, scope, type_, depth)
    if choice == "object":
        use = fill(c, scope, "int", c.pick(uses), depth - 1)
        return use if type_ == "int" else node(type_, f"(({type_}) $)", use)
    if choice == "cast":
        form = f"(({type_}) <{c.pick([t for t in c.types if t not in (type_, 'boolean')] or ['byte', 'char'])}>)"
    elif choice == "box":
        form = f"{WRAPPERS[type_]}.valueOf(<{type_}>).{type_}Value()"
    elif choice == "update":
        form = c.one_of("(%s++)", "(--%s)", f"(%s = <{type_}>)", "(%s += <int>)") % c.pick(assignable)
    else:
        form = c.pick({"operator": OPERATORS, "division": DIVISIONS, "library": LIBRARY}[choice][type_])
    return fill(c, scope, type_, form, depth - 1)


def call(c: Context, scope: Scope, method: Method) -> Node:
    return fill(c, scope, method.returns, f"{method.name}(i, n, w{''.join(f', <{t}>' for t in method.parameters)})", 1)


def _ternary(c: Context, scope: Scope, type_: str, depth: int) -> Node:
    return node(type_, "($ ? $ : $)", condition(c, scope, depth - 1), expression(c, scope, type_, depth - 1),
                expression(c, scope, type_, depth - 1))


def _comparison(c: Context, scope: Scope, depth: int) -> Node:
    if c.chance(.35):  # random operands are seldom equal, and often ordered alike in every item
        return fill(c, scope, "boolean", c.one_of("((<int> & 1) == 0)", "(<int> % 3 != 0)", "((<int> & 12) == 4)"),
                    depth - 1)
    type_ = c.number_type()
    return fill(c, scope, "boolean", f"(<{type_}> {c.one_of('<', '<=', '>', '>=', '<', '>', '==', '!=')} <{type_}>)",
                depth - 1)


def constant(c: Context, type_: str) -> Node:
    if type_ not in CONSTANTS:
        return node(type_, f"(({type_}) {c.pick(CONSTANTS['int'])})")
    if type_ == "boolean" or c.chance(.4):
        value = c.pick(CONSTANTS[type_])
    else:
        value = str(c.between(-4, 12)) + {"int": "", "long": "L", "float": ".25f", "double": ".7"}[type_]
    return node(type_, f"({value})" if value[0] == "-" else value)


def _leaf(c: Context, scope: Scope, type_: str, depth: int) -> Node:
    variables = scope.of_type(type_)
    boxes, arrays = scope.of_type("Box"), scope.of_type(f"{type_}[]")
    reads = scope.reach > Reach.NOTHING and depth > -2
    choice = c.weighted({
        "constant": 2, "variable": 6 * bool(variables), "read": 3.5 * reads, "field": 2 * bool(boxes),
        "scratch": 3 * (bool(arrays) and depth > -2), "input field": 1.5 * (reads and c.has("objects")),
        "beside": .1 * (reads and scope.owner)})
    inner = any_int(c, scope, depth - 1)
    if choice == "variable":
        return node(type_, c.pick(variables + [v for v in variables if not v.uniform] * 2).name)
    if choice == "read":
        return memory.read(c, scope, type_, inner)
    if choice == "field":
        return node(type_, f"{c.pick(boxes).name}.{BOX_FIELDS[type_]}")
    if choice == "scratch":
        return node(type_, "$", scratch_element(c, scope, c.pick(arrays), inner))
    if choice == "input field":
        box: Node | str = (memory.element(c, scope, "Box", "boxes", inner) if c.chance(.75)
                           else memory.shared(c, scope, "Box", "t.boxes(1)[0]"))
        return node(type_, f"$.{BOX_FIELDS[type_]}", box)
    return memory.beside_output(c, scope, type_) if choice == "beside" else constant(c, type_)


def scratch_element(c: Context, scope: Scope, array: Variable, inner: memory.AnyInt) -> Node:
    return node(FIXED, f"{array.name}[$]", memory.column(c, scope, array.bound or f"{array.name}.length", inner))


def _reference(c: Context, scope: Scope, type_: str, depth: int) -> Node:
    variables = scope.of_type(type_) + (scope.of_type("Box") if type_ == "SharedBox" else [])
    if variables and c.chance(.6):
        return node(type_, c.pick(variables).name)
    if depth > 0 and c.chance(.25):
        return _ternary(c, scope, type_, depth)
    if type_ == "IntBinaryOperator":
        return _operator(c, scope)
    maker, forms = SOURCES[type_]
    if type_ == "Box" and scope.owner and c.has("objects") and (c.chance(.4) or not c.has("allocation")):
        return node(type_, memory.owned(c, scope, "Box[]", "t.boxes(n)") + "[i]")
    if maker and scope.reach > Reach.NOTHING and depth > -2 and c.chance(.7):
        return node(type_, "$", memory.element(c, scope, java_type(type_), maker, any_int(c, scope, depth - 1)))
    return fill(c, scope, type_, c.pick(forms if depth > 0 else forms[:1]), depth - 1)


def _lambda(c: Context, scope: Scope) -> Node:
    x, y = (Variable(c.name("v"), "int", capturable=True) for _ in range(2))
    if c.chance(.2):
        return node(FIXED, f"(IntBinaryOperator) {c.one_of('Integer::sum', 'Math::max', 'Integer::compare')}")
    return node(FIXED, f"(IntBinaryOperator) (@{x.name}, @{y.name}) -> {x.name} {c.one_of('+', '^', '-')} $",
                expression(c, scope.in_lambda(x, y), "int", c.one_of(0, 1, 1, 2)))


def _operator(c: Context, scope: Scope) -> Node:
    if scope.reach == Reach.NOTHING or c.chance(.5):
        return node("IntBinaryOperator", "($)", _lambda(c, scope))
    outside = scope.in_lambda().uniform() if scope.reach == Reach.EVERYTHING else Scope(())
    value = node(FIXED, "t.flip() ? $ : $", _lambda(c, outside), _lambda(c, outside))
    return node("IntBinaryOperator", c.add_data(scope.reach, "IntBinaryOperator", value))


def _inner_stream(c: Context, scope: Scope) -> Node:
    k, x = Variable(c.name("k"), "int", capturable=True, bound="8"), Variable(c.name("v"), "int", capturable=True)
    inside = replace(scope, repeats=scope.repeats * 8)
    kept: Node | str = (node(FIXED, f".filter(@{x.name} -> $)", condition(c, inside.in_lambda(x), 1))
                        if c.chance(.3) else "")
    end = c.one_of("sum()", "sum()", "count()", "max().orElse(3)", "reduce(0, Integer::sum)")
    return node(FIXED, f"IntStream.range(0, $).map(@{k.name} -> $)$.{end}",
                fill(c, scope, FIXED, c.one_of("8", "3", "<int> & 7"), 0),
                expression(c, inside.in_lambda(k), "int", 1), kept)
