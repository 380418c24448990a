"""Statements that throw in the item whose index is `t.bad`, and in no other. In some rounds that is none."""
import memory
from context import Context, Scope
from tree import BLOCK, Node, statement, walk

BOUNDS, NULL = "ArrayIndexOutOfBoundsException", "NullPointerException"


def fault(c: Context, scope: Scope) -> tuple[Node, str]:
    """The statement, and the class of what it throws."""
    bad, k = c.add_data(scope.reach, "int", "t.bad"), c.name("k")
    ints, table = memory.values("int", "n"), memory.rows("int", "n", "w", "w")
    shorter = memory.values("int", "t.bad == n - 1 ? n - 1 : n")
    options = [
        (BOUNDS, "int[]", shorter, "h += #[i];"),
        (BOUNDS, "int[]", ints, f"h += #[{bad} == 0 ? i - 1 : i];"),
        (BOUNDS, "int[]", ints, f"h += #[i == {bad} ? {c.one_of('n', '-1', 'Integer.MIN_VALUE', '1 << 30')} : i];"),
        (BOUNDS, "int[]", "t.spoil(t.indices(), n)", "h += #[#[i]];"),
        (BOUNDS, "int[][]", f"t.spoil({table}, new int[w - 1])", f"for (int @{k} = 0; {k} < w; {k}++) h += #[i][{k}];"),
        (BOUNDS, "", "", f"h += (new int[] {{h, 2}})[i == {bad} ? 2 : i & 1];"),
        (NULL, "int[][]", f"t.spoil({table}, null)", "h += #[i][0];"),
        (NULL, "Box[]", "t.spoil(t.boxes(n), null)", "h += #[i].count;"),
        (NULL, "Shape[]", "t.spoil(t.shapes(n), null)", "h += #[i].sides();"),
        (NULL, "Integer[]", "t.spoil(t.integers(n), null)", "h += #[i];"),
        ("ArithmeticException", "", "", f"h += h {c.one_of('/', '%')} (i - {bad});"),
        ("ArithmeticException", "", "", f"h += 1000L {c.one_of('/', '%')} (i - {bad});"),
        ("ArithmeticException", "", "", f"h += Math.addExact(Integer.MAX_VALUE, i == {bad} ? 1 : -i);"),
        ("ClassCastException", "Object[]", 't.spoil(Arrays.copyOf(t.boxes(n), n, Object[].class), "text")',
         "h += ((Box) #[i]).count;"),
        ("NegativeArraySizeException", "", "", f"h += new int[i == {bad} ? -1 : 2].length;"),
        ("StringIndexOutOfBoundsException", "String[]", 't.spoil(t.strings(n), "")', "h += #[i].charAt(0);"),
        ("IllegalStateException", "", "", f"if (i == {bad}) throw new IllegalStateException();"),
        ("IllegalArgumentException", "", "", f'if (i == {bad}) throw new IllegalArgumentException("item " + i);'),
    ]
    if scope.owner and c.chance(.2):
        value, form = c.one_of(
            (shorter, "#[i] = h;"), (ints, f"#[i == {bad} ? n : i] += h;"),
            (f"t.spoil({table}, new int[w - 1])", f"for (int @{k} = 0; {k} < w; {k}++) #[i][{k}]++;"))
        type_ = "int[][]" if k in form else "int[]"
        return statement(form.replace("#", c.add_data(scope.reach, type_, value, "t.output(#, 0, 1, 1, 1)"))), BOUNDS
    exception, type_, value, form = c.pick(options)
    if type_:
        form = form.replace("#", c.add_data(scope.reach, type_, value, "t.input(#)"))
    return statement(form), exception


def plant(c: Context, scope: Scope, body: Node) -> None:
    """Puts a fault somewhere in a body; mostly at its top level, where it is sure to be reached."""
    blocks = [found for found in walk(body, {}) if found.kind == BLOCK and found.parts]
    target = blocks[0] if c.chance(.7) else c.pick(blocks)
    target.parts.insert(c.between(0, len(target.parts)), fault(c, scope)[0])
