"""What a whole program does between its steps. Each statement keeps the rules of state.py by itself."""
from collections.abc import Collection

from context import Dice
from state import mentioned


def _swap(kind: str, first: str, second: str) -> str:
    return f"{{\n{kind} spare = {first};\n{first} = {second};\n{second} = spare;\n}}"


# These touch no array, so arrays can stay on a device across them.
QUIET = ("k = (k + 5) & 15;", "k = (int) total & 15;", "w = W - (t * 7 + k) % W;", "w = Math.min(W, 2 + t * W / 3);",
         "w = W;", "h = H - (t + k) % H;", "h = Math.min(H, 1 + t * H / 3);", "h = H;", "lo = t & 1;",
         _swap("$[]", "a", "b"), _swap("$[]", "a", "b"), _swap("$[]", "b", "c"), _swap("$[][]", "p", "q"),
         _swap("#[]", "f", "g"), "u = a;", "u = t % 2 == 0 ? b : u;", "z = p;", "total += (long) cells[t].value;",
         "cells[t].value += 3;", "cells[0].visits = total;", "u = p[t];", "u = cube[t][0];",
         _swap("$[]", "cells[t].items", "a"))
# `%V` is any one row or vector, and `%G` any grid. `z` may be `p` itself, so it is copied before a row is put in it.
LOUD = ("%V[t] = ($) k;", "%V[w - 1] += 7;", "%V[w / 2]--;", "total += (long) %V[t];", "total += (long) %V[w - 1];",
        "total += Arrays.hashCode(%V);", "Arrays.fill(%V, w / 3, w / 2, ($) t);", "System.arraycopy(%V, 1, %V, 0, w);",
        "total += ((Number) java.lang.reflect.Array.get(%V, t)).longValue();", "f[t * pitch + w / 2] += 5;",
        "total += (long) g[t * pitch + w - 1];", "total += (long) f[w - 1];", "g = g.clone();", "a = a.clone();",
        "b = row();", "u = %V;", "%G[t] = row();", "%G[h - 1] = row();", "p[t + 1] = p[t + 1].clone();",
        "q = q.clone();", "p = grid();", "z = %G.clone();", "z = z.clone();\nz[t] = %V;",
        "z = z.clone();\nz[h - 1] = z[0];", _swap("$[]", "p[t]", "p[h - 1]"), _swap("$[]", "q[0]", "q[t + 1]"),
        _swap("$[]", "p[t]", "q[t + 1]"), _swap("$[]", "p[t]", "a"), _swap("$[]", "cube[t][0]", "cube[t + 1][h - 1]"),
        _swap("$[][]", "cube[0]", "cube[t + 1]"), _swap("$[][]", "cube[t]", "q"), _swap("Cell", "cells[t]", "cells[h]"),
        "cells[h - 1] = new Cell(row());", _swap("int", "order[0]", "order[w - 1]"), "total += counter.getAndSet(t);",
        "total += adder.sum();", "total += bins.get(k);", "Trace.elsewhere(() -> a[0] += b[1]);",
        "Trace.elsewhere(() -> total += Arrays.deepHashCode(%G));", "Trace.litter();", "Trace.litter();",
        "total += IntStream.range(0, w).mapToLong(i -> (long) a[i]).sum();", "System.gc();", "show();")
ROWS = ("a", "a", "b", "b", "c", "u", "p[t]", "p[h - 1]", "q[t + 1]", "z[t]", "cube[t][0]", "cube[t + 1][h - 1]",
        "cells[t].items")
GRIDS = ("p", "q", "cube[t]", "cube[t + 1]")


def host_statement(dice: Dice, slots: Collection[str], quiet: bool) -> str:
    """One that uses only these slots, with the marks of `Types.fill` in it."""
    while True:
        java = dice.pick(QUIET if quiet else LOUD)
        while "%V" in java or "%G" in java:
            java = java.replace("%V", dice.pick(ROWS), 1).replace("%G", dice.pick(GRIDS), 1)
        if set(mentioned(java)) <= set(slots):
            return java
