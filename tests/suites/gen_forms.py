"""What makes one instruction a different case for the simulator than another.

That is its message; or its operation, whether it has a predicate or a condition, and the types of its registers, with
their signs wherever those matter. Regions, immediates and the number of channels do not count.
"""

import re
from collections.abc import Iterable

INSTRUCTION = re.compile(r"\s*(?:\((?P<prefix>\S+)\))?\s*(?P<name>[a-z.]+)(?: \(\d+\|M\d+\))?"
                         r"(?: \((?P<condition>\w+)\)f...)?(?P<operands>.*?)(?: // (?P<message>.*))?")
OPERAND = re.compile(r"(null|r|f|cr|n|acc|sr)[\d.]*(?:mme\d|nomme|<[\d;,]+>):(\w+)")
BITS = {"b": 8, "w": 16, "d": 32, "q": 64}
SIGN_BLIND = ("mov", "add", "mul", "and", "or", "xor", "not", "shl", "shr", "asr", "sel", "lzd", "cbit", "bfrev",
              "cmp")


def form_of(line: str) -> str | None:
    """The form of a line of assembly; None for a label or a comment."""
    if not (parts := INSTRUCTION.fullmatch(line)):
        return None
    if parts["message"]:
        return parts["message"]
    name, operands = parts["name"], OPERAND.findall(parts["operands"])
    operands = operands[name == "cmp":]
    orders = parts["condition"] not in (None, "eq", "ne")
    widest = max((BITS.get(kind[-1], 64) for _, kind in operands), default=0)
    converts = any(kind.endswith("f") for _, kind in operands)

    def describe(register: str, kind: str) -> str:
        if register != "r":
            return "flag" if register == "f" else register
        signed = orders or converts or BITS[kind[-1]] < widest or name not in SIGN_BLIND
        return kind if signed else f"i{BITS[kind[-1]]}"

    kinds = [describe(*operand) for operand in operands]
    # One source may stand for two alike, and their order is of no account.
    kinds = kinds[:name != "cmp"] + sorted(set(kinds[name != "cmp":]))
    return " ".join([*(["(f)"] if "f" in (parts["prefix"] or "") else []),
                     f"{name}.condition" if parts["condition"] and name != "cmp" else name, *kinds])


def forms_of(lines: Iterable[str]) -> set[str]:
    """The forms in some assembly."""
    return {form for line in lines if (form := form_of(line))}
