"""The ways to write a loop over a span. Each gives the text before the loop's body, and the text after it."""
from __future__ import annotations

from dataclasses import dataclass

from problems import Choices, group, plus, times
from schedules import MAX_INT, Loop, Span

Form = tuple[str, str]


@dataclass(frozen=True)
class Needs:
    """What the code in and around a loop asks of its form."""

    continues: bool = False  # the body may `continue`, so the counter cannot move at its end
    exact: bool = False  # it makes just the span's trips
    may_overrun: bool = False
    total: str = ""  # a local to which the counter's last value may be added


def first_value(loop: Loop) -> str:
    span = loop.span
    if not loop.descending:
        return span.lo
    if span.step == "1":
        return f"{span.hi} - 1"
    return plus(span.lo, times(f"({span.length} + {span.step} - 1) / {group(span.step)} - 1", span.step))


def _for(header: str, opening: str = "") -> Form:
    return f"for ({header}) {{\n{opening}", "}"


def _moves(counter: str, sign: str, step: str) -> str:
    return f"{counter}{sign * 2}" if step == "1" else f"{counter} {sign}= {step}"


def _either_way(g: Choices, loop: Loop, needs: Needs, test: str) -> dict[Form, float]:
    """The forms that suit both directions. `test` follows the counter in the loop's condition."""
    x, span, wide = loop.counter, loop.span, g.name("x")
    first, sign = first_value(loop), "-" if loop.descending else "+"
    move, start = _moves(x, sign, span.step), f"{{\nint @{x} = {first};\n"
    finish = (f"{needs.total} += {x};\n" if needs.total and g.chance(g.mischief) else "") + "}"
    is_safe = span.nonempty or needs.may_overrun
    guard = "" if is_safe and g.chance(.7) else f"if ({x} {test}) "
    forms = {
        _for(f"long {wide} = {first}; {wide} {test}; {_moves(wide, sign, span.step)}",
             f"int @{x} = (int) {wide};\n"): 2.,
        (f"{start}{guard}do {{\n", f"}} while (({x} {sign}= {span.step}) {test});\n{finish}"): 2,
        (f"{start}for (; {x} {test}; {move}) {{\n", f"}}\n{finish}"): .5,
        _for(f"int @{x} = {first}; ; {move}", f"if (!({x} {test})) break;\n"): .5}
    if not needs.continues:
        forms[f"{start}while ({x} {test}) {{\n", f"{move};\n}}\n{finish}"] = 1
        forms[f"{start}{guard}do {{\n", f"{move};\n}} while ({x} {test});\n{finish}"] = 1
    return forms


def _descending(g: Choices, loop: Loop, needs: Needs) -> Form:
    x, span, other = loop.counter, loop.span, g.name("x")
    lo, hi, start, move = span.lo, span.hi, f"int @{x} = {first_value(loop)}", _moves(x, "-", span.step)
    forms = _either_way(g, loop, needs, f">= {lo}")
    forms |= {_for(f"{start}; {x} >= {lo}; {move}"): 5, _for(f"{start}; {x} > {lo} - 1; {move}"): 1}
    if span.step == "1":
        forms |= {_for(f"int @{x} = {hi}; {x}-- > {lo};"): 2, _for(f"int @{x} = {hi}; --{x} >= {lo};"): 1,
                  _for(f"int {other} = {hi}; {other} > {lo}; {other}--", f"int @{x} = {other} - 1;\n"): 1,
                  _for(f"int {other} = 0; {other} < {span.length}; {other}++", f"int @{x} = {hi} - 1 - {other};\n"): 1,
                  _for(f"{start}; {x} != {lo} - 1; {move}"): span.ordered}
    return g.weighted(forms)


def _offset(g: Choices, x: str, span: Span) -> Form:
    """The counter runs at an offset, which may make it wrap. With `<`, a loop whose end has wrapped makes no trip."""
    base = g.parameter("base", lambda _: g.one_of(1, -7, 1000, -MAX_INT, MAX_INT - 3, MAX_INT - 40))
    other = g.name("x")
    return _for(f"int {other} = {plus(base, span.lo)}; {other} {g.one_of('<', '!=')} {base} + {span.hi}; {other}++",
                f"int @{x} = {other} - {base};\n")


def _ascending(g: Choices, loop: Loop, needs: Needs) -> Form:
    x, span, other = loop.counter, loop.span, g.name("x")
    lo, hi, start, move = span.lo, span.hi, f"int @{x} = {span.lo}", _moves(x, "+", span.step)
    if needs.may_overrun and g.chance(.15):
        return _for(f"{start}; {x} <= {hi}; {move}")
    if span.caps and g.chance(.3):
        near, far = g.random.sample(span.caps, 2)
        return g.weighted({_for(f"{start}; {x} < {near} && {x} < {far}; {move}"): 3,
                           _for(f"{start}; {x} < {near}; {move}", f"if ({x} >= {far}) break;\n"): 1})
    if not g.chance(g.oddness):
        return _for(f"{start}; {x} < {hi}; {move}")
    if span.step == "1" and span.ordered and not needs.exact and g.chance(.08):
        return _offset(g, x, span)
    forms = _either_way(g, loop, needs, f"< {hi}")
    forms |= {_for(f"{start}; {x} <= {hi} - 1; {move}"): 2, _for(f"{start}; {hi} > {x}; {move}"): .5,
              _for(f"{start}, {other} = {hi}; {x} < {other}; {move}"): .5}
    if span.step == "1":
        forms |= {
            _for(f"{start}; {x} != {hi}; {move}"): 3 * span.ordered,
            _for(f"int @{x} = {lo} - 1; ++{x} < {hi};"): .5,
            _for(f"{start}, {other} = {span.length}; {other} > 0; {other}--, {move}"): 1,
            _for(f"int {other} = 0; {other} < {span.length}; {other}++", f"int @{x} = {plus(lo, other)};\n"): 1.5,
            _for(f"int {other} = {lo} + 1; {other} <= {hi}; {other}++", f"int @{x} = {other} - 1;\n"): 1.5,
            _for(f"int {other} = {times(lo, '4')}; {other} < {times(hi, '4')}; {other} += 4",
                 f"int @{x} = {other} {g.one_of('/ 4', '>> 2')};\n"): .7,
            _for(f"char {other} = (char) {group(lo)}; {other} < {hi}; {other}++", f"int @{x} = {other};\n"): .3}
    return g.weighted(forms)


def counted(g: Choices, loop: Loop, needs: Needs) -> Form:
    """A form in which the body can use the loop's counter."""
    return _descending(g, loop, needs) if loop.descending else _ascending(g, loop, needs)


def by_cursor(g: Choices, span: Span, cursor: str, delta: str) -> Form:
    """A form with no counter, for an ordered span with a step of one. The body moves the cursor once in each trip."""
    end = g.name("end")
    test = "!=" if "-" in delta or g.chance(.5) else "<"
    return g.weighted({_for(f"int {end} = {plus(cursor, times(span.length, delta))}; {cursor} {test} {end};"): 3,
                       _for(f"int {end} = {span.length}; {end}-- > 0;"): 1})
