"""Statements and method bodies. A body folds what it computes into `h`, so that little of it is dead.

Every loop has a counter that its body cannot change, and every jump is conditional, so no code is unreachable.
"""
from collections.abc import Callable
from dataclasses import replace

import faults
import memory
from context import MAX_REPEATS, MAX_WIDTH, PRIMITIVES, Context, Method, Reach, Scope, Variable
from expressions import BOX_FIELDS, any_int, call, condition, expression, fill, hashed, java_type, scratch_element
from tree import FIXED, STATEMENT, Node, block, node, statement

HASH = Variable("h", "int", assignable=True)
ITEM = (Variable("i", "int", capturable=True), Variable("n", "int", capturable=True, uniform=True),
        Variable("w", "int", capturable=True, uniform=True))
REFERENCES = {"allocation": "Box", "objects": "SharedBox", "records": "Point", "enums": "Color", "boxing": "Integer",
              "strings": "String", "virtual": "Shape", "lambdas": "IntBinaryOperator"}
FOLDS = {"Box": "Box.sum(#)", "SharedBox": "Box.sum(#)", "Point": "#.x()", "Color": "#.ordinal()", "Integer": "#",
         "String": "#.length()", "Shape": "#.area(3)", "IntBinaryOperator": "#.applyAsInt(h, 3)"}


def body(c: Context, scope: Scope, size: int) -> Node:
    """The statements of a lambda or method that returns `scope.returns`."""
    outer_budget, c.budget = c.budget, size
    scope = scope.plus(HASH)
    main = _block(c, scope, size)
    c.budget = outer_budget
    if scope.returns != "void":
        end = node(FIXED, "$\n", _return(c, scope))
    else:
        end = statement("$ = h;", memory.place(c, scope, "int", any_int(c, scope))) if scope.owner else block([])
    return node(FIXED, "int h = i;\n$$", main, end)


def row_kernel(c: Context, scope: Scope) -> Node:
    """A body that is little but one loop nest, as loop mapping likes them."""
    c.budget = c.between(4, 10)
    scope, before = scope.plus(HASH), []
    for _ in range(c.between(0, 2)):
        declaration, scope = _declare(c, scope)
        before.append(declaration)
    loops: list[Callable[[Context, Scope], Node]] = [_row_loop, _row_loop, _dot_product]
    return node(FIXED, "int h = i;\n$", block(before + [c.one_of(*loops)(c, scope)]))


def _block(c: Context, scope: Scope, size: int) -> Node:
    first, made = len(scope.variables), []
    for position in range(size):
        if position and c.budget <= 0:
            break
        c.budget -= 1
        if position < size - 1 and c.chance(.7 if scope.depth == 0 and position < 3 else .2):
            declaration, scope = _declare(c, scope)
            made.append(declaration)
        else:
            made.append(_statement(c, scope))
    if HASH in scope.variables:
        made += [_fold(c, v) for v in scope.variables[first:] if c.chance(.85)]
    return block(made)


def _nested(c: Context, scope: Scope, most: int = 4) -> Node:
    return _block(c, replace(scope, depth=scope.depth + 1), c.between(1, most))


def _fold(c: Context, variable: Variable) -> Node:
    name, type_ = variable.name, variable.type
    if type_.endswith("[]"):
        if variable.bound and c.chance(.5):
            return statement("h = h * 31 + $;", hashed(f"{name}[{variable.bound} - 1]", type_[:-2]))
        each = c.name("v")
        return statement(f"for ({type_[:-2]} @{each} : {name}) h = h * 31 + $;", hashed(each, type_[:-2]))
    return statement("h = h * 31 + $;", hashed(name, type_) if type_ in PRIMITIVES else FOLDS[type_].replace("#", name))


def _declare(c: Context, scope: Scope) -> tuple[Node, Scope]:
    name, assignable = c.name("v"), c.chance(.75)
    references = [type_ for feature, type_ in REFERENCES.items() if c.has(feature)]
    references += ["Box"] * (2 * c.has("allocation") + (c.has("objects") and scope.owner))
    bound = ""
    if c.has("scratch") and c.chance(.3):
        arrays = [v for v in scope.variables if v.type.endswith("[]")]
        type_, bound = c.any_type() + "[]", c.one_of("", "2", "3", "4", "8")
        if arrays and c.chance(.4):
            other = c.pick(arrays)
            type_, bound = other.type, other.bound
        value = _scratch(c, scope, type_, bound)
    else:
        type_ = c.pick(references) if references and c.chance(.45) else c.any_type()
        value = expression(c, scope, type_, c.between(1, 3))
    variable = Variable(name, type_, assignable, not assignable, bound=bound)
    return statement(f"{java_type(type_)} @{name} = $;", value), scope.plus(variable)


def _scratch(c: Context, scope: Scope, type_: str, bound: str) -> Node:
    element = type_[:-2]
    forms = [f"new {element}[{bound or '(<int> & 7) + 1'}]"] * 2
    if bound in ("2", "3"):
        forms.append(f"new {type_} {{{', '.join([f'<{element}>'] * int(bound))}}}")
    for other in scope.of_type(type_):
        if other.bound == bound:
            forms += [other.name, f"{other.name}.clone()", f"<boolean> ? {other.name} : {forms[0]}"]
    return fill(c, scope, FIXED, c.pick(forms), 1)


def _statement(c: Context, scope: Scope) -> Node:
    nests = scope.depth < 4 and c.budget > 0
    loops = nests and scope.repeats * 3 <= MAX_REPEATS
    wide = nests and scope.repeats * MAX_WIDTH <= MAX_REPEATS
    hashes = HASH in scope.variables
    has_arrays = any(v.type.endswith("[]") for v in scope.variables)
    weights: dict[Callable[[Context, Scope], Node], float] = {
        _assign: 6, _store: 4 * scope.owner, _if: 3.5 * nests, _loop: 3 * (loops and c.has("loops")),
        _switch: 1.2 * (nests and c.has("switch")), _swap: .7,
        _jump: c.has("jumps") * (2.5 if scope.labels else .4 * bool(scope.returns and scope.depth)),
        _row_loop: 1.5 * (wide and scope.owner and c.has("rows")), _dot_product: .6 * (wide and c.has("rows")),
        _ragged_loop: .8 * (loops and c.has("jagged")), _list_walk: .8 * (loops and c.has("objects")),
        _search: 6 * (wide and hashes and c.has("searches")),
        _change_box: 4 * bool(scope.of_type("Box")), _change_scratch: 4 * has_arrays,
        _escape: 1.5 * (scope.owner and c.has("escape") and (has_arrays or bool(_escaping_types(c)))),
        _new_method: 1.2 * (nests and hashes and c.has("methods") and len(c.methods) < 3),
        _recursion: 1 * (hashes and c.has("recursion") and scope.repeats <= 16),
        _atomic: 1.5 * (scope.owner and c.has("atomics")), _try: 3 * (nests and hashes and c.has("catches"))}
    return c.weighted(weights)(c, scope)


def _update(c: Context, scope: Scope, target: Node | str, type_: str) -> Node:
    if c.chance(.4):
        form = f"= <{type_}>"
    elif type_ == "boolean":
        form = c.one_of("^=", "&=", "|=") + " <boolean>"
    elif type_ in ("float", "double") or c.chance(.5):
        form = f"{c.one_of('+=', '+=', '-=', '*=')} <{c.one_of(type_, type_, c.number_type())}>"
    else:
        form = c.one_of("^= <int>", "^= <int>", "|= <int>", "&= <int>", "<<= <int>", ">>= <int>", ">>>= <int>",
                        "/= <int> | 1", "%= <int> | 1", "++", "--")
    return statement("$ $;", target, fill(c, scope, FIXED, form, c.between(1, 3)))


def _assign(c: Context, scope: Scope) -> Node:
    variables = [v for v in scope.variables if v.assignable]
    if not variables:
        return _store(c, scope)
    v = c.pick(variables)
    if v == HASH:
        type_ = c.any_type()
        return statement("h = h * 31 + $;", hashed(expression(c, scope, type_, 3), type_))
    if v.type in PRIMITIVES:
        return _update(c, scope, v.name, v.type)
    value = _scratch(c, scope, v.type, v.bound) if v.type.endswith("[]") else expression(c, scope, v.type, 2)
    return statement(f"{v.name} = $;", value)


def _swap(c: Context, scope: Scope) -> Node:
    variables = [v for v in scope.variables if v.assignable]
    pairs = [(a, b) for a in variables for b in variables if a != b and (a.type, a.bound) == (b.type, b.bound)]
    if not pairs:
        return _assign(c, scope)
    (a, b), kept = c.pick([p for p in pairs if p[0].type not in PRIMITIVES] or pairs), c.name("v")
    return statement(f"{java_type(a.type)} @{kept} = {a.name}; {a.name} = {b.name}; {b.name} = {kept};")


def _store(c: Context, scope: Scope) -> Node:
    type_ = c.any_type()
    return _update(c, scope, memory.place(c, scope, type_, any_int(c, scope)), type_)


def _change_box(c: Context, scope: Scope) -> Node:
    box, type_ = c.pick(scope.of_type("Box")).name, c.any_type()
    if c.chance(.25):
        return fill(c, scope, STATEMENT, f"{box}.next = {c.one_of('<Box>', '<Box>', 'null')};\n", 1)
    return _update(c, scope, f"{box}{c.one_of('', '', '', '.nextOrSelf()')}.{BOX_FIELDS[type_]}", type_)


def _change_scratch(c: Context, scope: Scope) -> Node:
    array = c.pick([v for v in scope.variables if v.type.endswith("[]")])
    element = array.type[:-2]
    if scope.repeats * 8 > MAX_REPEATS or c.chance(.6):
        return _update(c, scope, scratch_element(c, scope, array, any_int(c, scope)), element)
    k = c.name("k")
    inside = replace(scope, repeats=scope.repeats * 8).plus(Variable(k, "int", bound=array.bound or "8"))
    return statement(f"for (int @{k} = 0; {k} < {array.name}.length; {k}++) {{\n$}}",
                     _update(c, inside, f"{array.name}[{k}]", element))


def _escaping_types(c: Context) -> list[str]:
    return [type_ for feature, type_ in REFERENCES.items() if c.has(feature) and feature != "lambdas"]


def _escape(c: Context, scope: Scope) -> Node:
    arrays = [v for v in scope.variables if v.type.endswith("[]")]
    types = _escaping_types(c)
    if arrays and (not types or c.chance(.5)):
        array = c.pick(arrays)
        type_, value = array.type, node(FIXED, array.name)
    else:
        kind = c.pick(types)
        type_, value = java_type(kind), expression(c, scope, kind, 1)
    if c.chance(.25):
        return statement(memory.owned(c, scope, "Box[]", "t.boxes(n)") + "[i].payload = $;", value)
    type_ = c.one_of(type_, type_, "Object")
    slots = f"new {type_[:-2]}[n][]" if type_.endswith("[]") else f"new {type_}[n]"
    return statement(memory.owned(c, scope, f"{type_}[]", slots) + "[i] = $;", value)


def _atomic(c: Context, scope: Scope) -> Node:
    # One kind of update for each variable: a sum and a maximum do not commute with each other.
    type_, arguments, form = c.one_of(
        ("AtomicInteger", "", "incrementAndGet()"), ("AtomicInteger", "7", "getAndAdd(<int>)"),
        ("AtomicLong", "", "addAndGet(<long>)"), ("LongAdder", "", "add(<long>)"),
        ("AtomicIntegerArray", "8", "addAndGet(<int> & 7, <int>)"),
        ("AtomicLongArray", "4", "incrementAndGet(<int> & 3)"),
        ("AtomicInteger", "-9", "accumulateAndGet(<int>, Math::max)"))
    return fill(c, scope, STATEMENT, f"{memory.shared(c, scope, type_, f'new {type_}({arguments})')}.{form};\n", 1)


def _if(c: Context, scope: Scope) -> Node:
    if c.chance(.5):
        return statement("if ($) {\n$}", condition(c, scope), _nested(c, scope))
    return statement("if ($) {\n$} else {\n$}", condition(c, scope), _nested(c, scope, 3), _nested(c, scope, 3))


def _switch(c: Context, scope: Scope) -> Node:
    spread = c.one_of(1, 1, 1000)  # a table, or a search
    cases = [f"case {k * spread}" for k in c.random.sample(range(-1, 6), c.between(2, 4))]
    if c.chance(.7):
        cases.insert(c.between(0, len(cases)), "default")
    arms = [statement(f"{case}: {{\n$}}{c.one_of('', ' break;', ' break;')}", _nested(c, scope, 2)) for case in cases]
    selector = expression(c, scope.uniform() if c.chance(.2) else scope, "int", 1)
    return statement(f"switch ($ % 6{'' if spread == 1 else f' * {spread}'}) {{\n$}}", selector,
                     Node(FIXED, list(arms)))


def _return(c: Context, scope: Scope) -> Node:
    type_ = scope.returns
    if type_ == "void":
        return node(FIXED, "return;")
    if type_ == "boolean":
        return fill(c, scope, FIXED, "return (h & 3) != 0 ^ <boolean>;", 1)
    if type_ in PRIMITIVES:
        return fill(c, scope, FIXED, f"return ({type_}) (h + <{type_}>);", 1)
    made = {"Box": "new Box(h, <Box>)", "Point": "new Point(h, <float>)", "Integer": "Integer.valueOf(h)"}[type_]
    return fill(c, scope, FIXED, f"return {c.one_of(made, f'(h & 1) == 0 ? {made} : <{type_}>')};", 1)


def _jump(c: Context, scope: Scope) -> Node:
    if scope.labels and (not scope.returns or c.chance(.85)):
        return statement(f"if ($) {c.one_of('break', 'continue')} {c.pick(scope.labels)};", condition(c, scope))
    return statement("if ($) $", condition(c, scope), _return(c, scope))


def _search(c: Context, scope: Scope) -> Node:
    """A loop that few items stay in, and whose iterations rarely do anything."""
    k, label, type_ = c.name("k"), c.name("L"), c.number_type()
    inside = replace(scope, repeats=scope.repeats * MAX_WIDTH,
                     labels=scope.labels + (label,)).plus(Variable(k, "int", bound="w"))
    limit = f"(i % {c.one_of(5, 8, 13, 32)} == 1 ? w : Math.min(w, i & 3))"
    test = node(FIXED, f"($ + {k}) % {c.one_of(7, 19, 61)} == 0", hashed(expression(c, inside, type_, 2), type_))
    return statement(f"@{label}: for (int @{k} = 0; {k} < {limit}; {k} += {c.one_of(1, 1, 1, 2)}) {{\n"
                     f"if ($) {{\nh = h * 31 + {k};\n$}}\n}}", test, _nested(c, inside, 2))


def _loop(c: Context, scope: Scope) -> Node:
    room = MAX_REPEATS // scope.repeats
    bound = c.pick([b for b in ("2", "3", "3", "4", "5", "8", "17", "33") if int(b) <= room]
                   + ["w"] * 3 * (room >= MAX_WIDTH))
    k, label, uniform = c.name("k"), c.name("L"), c.chance(.55)
    limit = node(FIXED, bound)
    if not uniform or c.chance(.2):
        limit = node(FIXED, c.one_of(f"Math.floorMod($, {bound} + 1)", f"Math.min($ & 63, {bound})"),
                     expression(c, scope.uniform() if uniform else scope, "int", 1))
    # A limit that is evaluated again on each trip may change, but it never exceeds the bound.
    inside = replace(scope, repeats=scope.repeats * (MAX_WIDTH if bound == "w" else int(bound)),
                     labels=scope.labels + (label,)).plus(Variable(k, "int", uniform=uniform, bound=bound))
    inner = _nested(c, inside, 5)
    style = c.weighted({"up": 6, "down": 1.5, "stride": 1, "while": 1.5, "do": 1, "from": .7})
    if style == "down":
        return statement(f"@{label}: for (int @{k} = $ - 1; {k} >= 0; {k}--) {{\n$}}", limit, inner)
    if style == "from":
        return statement(f"@{label}: for (int @{k} = $; {k} < {bound}; {k}++) {{\n$}}", limit, inner)
    if style == "while":
        return statement(f"int @{k} = -1;\n@{label}: while (++{k} < $ && $) {{\n$}}", limit, condition(c, scope), inner)
    if style == "do":
        return statement(f"int @{k} = 0;\n@{label}: do {{\n$}} while (++{k} < $);", inner, limit)
    step = "++" if style == "up" else f" += {c.between(2, 3)}"
    return statement(f"@{label}: for (int @{k} = 0; {k} < $; {k}{step}) {{\n$}}", limit, inner)


def _row_loop(c: Context, scope: Scope) -> Node:
    k = c.name("k")
    inside = replace(scope, repeats=scope.repeats * MAX_WIDTH, depth=scope.depth + 1)
    if c.chance(.6):  # no variable is carried from one column to the next
        inside = replace(inside, variables=tuple(replace(v, assignable=False) for v in scope.variables),
                         labels=(), returns="")
    inside = inside.plus(Variable(k, "int", uniform=True, bound="w"))
    type_ = c.number_type()
    if c.has("jagged"):
        cell = memory.owned(c, scope, f"{type_}[][]", memory.rows(type_, "n", "w", "w")) + "[i][%s]"
    else:
        cell = memory.owned(c, scope, f"{type_}[]", memory.values(type_, "n * w"), "0, w, w, 1") + "[i * w + %s]"
    made = [_block(c, inside, c.between(1, 3))] if c.chance(.5) else []
    made.append(_dot_product(c, inside, cell % k, k) if c.chance(.3) else _update(c, inside, cell % k, type_))
    if c.chance(.25):
        guard, neighbour = c.one_of((f"{k} > 0", f"{k} - 1"), (f"{k} + 1 < w", f"{k} + 1"), (f"{k} > 4", f"{k} - 5"))
        made.append(statement(f"if ({guard}) {cell % k} += {cell % neighbour};"))
    return statement(f"for (int @{k} = {c.one_of(0, 0, 0, 1)}; {k} < w; {k}++) {{\n$}}", block(made))


def _dot_product(c: Context, scope: Scope, target: Node | str = "", column: str = "") -> Node:
    row, column = ("i", column) if column else ("i / w", "i % w")
    type_, k, total = c.number_type(), c.name("k"), c.name("v")
    depth = c.one_of("4", "9") if scope.repeats > 5 else c.one_of("w", "w", "9", "32")
    left = memory.shared(c, scope, f"{type_}[]", memory.values(type_, f"n * {depth}"))
    right = memory.shared(c, scope, f"{type_}[]", memory.values(type_, f"w * {depth}"))
    at = c.one_of(f"{column} * {depth} + {k}", f"{k} * w + {column}")
    target = target or (memory.place(c, scope, type_, any_int(c, scope)) if scope.owner else "h")
    # A target that was given may have another type, which only a compound assignment converts to.
    return statement(f"{type_} @{total} = 0;\nfor (int @{k} = 0; {k} < {depth}; {k}++) "
                     f"{total} += {left}[{row} * {depth} + {k}] * {right}[{at}];\n"
                     f"$ {'+=' if isinstance(target, str) else c.one_of('=', '=', '+=')} {total};", target)


def _ragged_loop(c: Context, scope: Scope) -> Node:
    type_, k, each = c.any_type(), c.name("k"), c.name("v")
    inside = replace(scope, repeats=scope.repeats * 6)
    if scope.owner and c.chance(.5):
        row = memory.owned(c, scope, f"{type_}[][]", memory.rows(type_, "n", "0", "6")) + "[i]"
        return statement(f"for (int @{k} = 0; {k} < {row}.length; {k}++) {{\n$}}",
                         _update(c, inside.plus(Variable(k, "int", bound="6")), f"{row}[{k}]", type_))
    table = memory.shared(c, scope, f"{type_}[][]", memory.rows(type_, "n", "0", "6"))
    return statement(f"for ({type_} @{each} : {table}[{c.one_of('i', 'i', 'n - 1 - i', 'w % n')}]) {{\n$}}",
                     _nested(c, inside.plus(Variable(each, type_, capturable=True)), 3))


def _list_walk(c: Context, scope: Scope) -> Node:
    link, value, type_ = c.name("v"), c.name("v"), c.any_type()
    head = memory.element(c, scope, "Box", "sharedBoxes", any_int(c, scope))
    inside = replace(scope, repeats=scope.repeats * 4).plus(Variable(link, "SharedBox"), Variable(value, type_))
    return statement(f"for (Box @{link} = $; {link} != null; {link} = {link}.next) {{\n"
                     f"{type_} @{value} = {link}.{BOX_FIELDS[type_]};\n$}}", head, _nested(c, inside, 3))


def _new_method(c: Context, scope: Scope) -> Node:
    types = c.types + ["Box"] * 3 * c.has("allocation")
    name, returns = c.name("m"), c.pick(c.types)
    parameters = tuple(Variable(c.name("v"), c.pick(types), assignable=True) for _ in range(c.between(0, 3)))
    owner = scope.owner and c.chance(.4)
    inside = Scope(ITEM + parameters, Reach.STATICS, owner, scope.repeats * 4, scope.depth + 1, returns=returns)
    signature = "".join(f", {p.type} @{p.name}" for p in parameters)
    c.add_member(name, node(FIXED, f"static {returns} {name}(int i, int n, int w{signature}) {{\n$}}\n",
                            body(c, inside, c.between(2, 5))))
    c.methods.append(Method(name, returns, tuple(p.type for p in parameters), owner, scope.repeats * 4))
    return statement("h = h * 31 + $;", hashed(call(c, scope, c.methods[-1]), returns))


def _recursion(c: Context, scope: Scope) -> Node:
    name, type_ = c.name("m"), c.one_of("int", "long", "double")
    inside = Scope((Variable("x", type_), Variable("depth", "int")))
    again = f"{name}(depth - 1, <{type_}>)"
    step = c.one_of(again, f"{again} + <{type_}>", f"{again} - {again}")
    c.add_member(name, fill(c, inside, FIXED, f"static {type_} {name}(int depth, {type_} x) {{\n"
                                              f"return depth <= 0 ? x : {step};\n}}\n", 2))
    start = fill(c, scope, type_, f"{name}({c.one_of('3', '<int> & 3')}, <{type_}>)", 1)
    return statement("h = h * 31 + $;", hashed(start, type_))


def _try(c: Context, scope: Scope) -> Node:
    fault, exception = faults.fault(c, scope)
    guarded = _nested(c, scope, 3)
    guarded.parts.insert(c.between(0, len(guarded.parts)), fault)
    caught = c.one_of(exception, "RuntimeException")
    form = f"try {{\n$}} catch ({caught} @{c.name('v')}) {{\nh ^= 0x5bd1;\n$}}"
    if c.chance(.3):
        return statement(form + " finally {\n$}", guarded, _nested(c, scope, 2), _assign(c, scope))
    return statement(form, guarded, _nested(c, scope, 2))
