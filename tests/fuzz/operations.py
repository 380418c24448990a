"""Constants, and the operations whose results Java specifies exactly. None exposes a NaN's sign or payload.

In a form, `<type>` stands for an operand.
"""

CONSTANTS = {
    "int": "0 1 -1 2 31 32 33 127 128 255 256 -128 65535 65536 16777217 1000003 0x55555555 "
           "Integer.MAX_VALUE Integer.MIN_VALUE".split(),
    "long": "0L 1L -1L 63L 64L 2147483648L -2147483649L 4294967295L 4294967296L 9007199254740993L "
            "0x9E3779B97F4A7C15L Long.MAX_VALUE Long.MIN_VALUE".split(),
    "float": "0f -0f 1f -1f 0.5f -2.5f 0.1f 3f 0.49999997f 16777216f 2147483648f 1e-40f 1e20f Float.NaN "
             "Float.MIN_VALUE Float.MAX_VALUE Float.POSITIVE_INFINITY Float.NEGATIVE_INFINITY".split(),
    "double": "0d -0d 1d -1d 0.5 -2.5 0.1 3d 0.49999999999999994 2147483647.5 9.223372036854775807e18 1e-310 1e200 "
              "Double.NaN Double.MIN_VALUE Double.MAX_VALUE Double.POSITIVE_INFINITY Double.NEGATIVE_INFINITY".split(),
    "boolean": ["true", "false"],
}

# How each primitive is folded into an int without losing its low or high bits.
HASHES = {"long": "Long.hashCode($)", "float": "Float.floatToIntBits($)", "double": "Double.hashCode($)",
          "boolean": "($ ? 1 : 0)", "int": "$", "byte": "$", "short": "$", "char": "$"}

WRAPPERS = {"int": "Integer", "long": "Long", "float": "Float", "double": "Double", "byte": "Byte", "short": "Short",
            "char": "Character", "boolean": "Boolean"}


def _each(form: str, words: str) -> list[str]:
    return [form.replace("#", word) for word in words.split()]


def _integer_operators(t: str) -> list[str]:
    return (_each(f"(<{t}> # <{t}>)", "+ + + - - * * & | ^ ^") + _each(f"(<{t}> # <int>)", "<< >> >>> + *")
            + _each(f"(<{t}> #)", ">>1 >>>3 <<2 >>31 >>>33 &7 &255") + _each(f"(#<{t}>)", "- ~"))


def _float_operators(t: str) -> list[str]:
    return _each(f"(<{t}> # <{t}>)", "+ + - - * * /") + [f"(-<{t}>)", f"(<{t}> * <{t}> + <{t}>)", f"(<{t}> * <int>)"]


def _integer_divisions(t: str) -> list[str]:
    return (_each(f"(<{t}> # (<{t}> | 1))", "/ %") + _each(f"(<{t}> / #)", "2 3 -1 -8 10")
            + _each(f"(<{t}> % #)", "2 7 -1 16 1000") + _each(f"Math.#(<{t}>, <{t}> | 1)", "floorDiv floorMod")
            + _each(f"{WRAPPERS[t]}.#Unsigned(<{t}>, <{t}> | 1)", "divide remainder"))


def _integer_library(t: str) -> list[str]:
    return (_each(f"Math.#(<{t}>, <{t}>)", "min max min max") + [f"Math.abs(<{t}>)"]
            + _each(f"{WRAPPERS[t]}.#(<{t}>)", "reverse reverseBytes highestOneBit lowestOneBit")
            + _each(f"{WRAPPERS[t]}.#(<{t}>, <int>)", "rotateLeft rotateRight"))


def _float_library(t: str) -> list[str]:
    return (_each(f"Math.#(<{t}>)", "abs abs signum ulp nextUp nextDown") + _each(f"Math.#(<{t}>, <{t}>)", "min max")
            + [f"Math.fma(<{t}>, <{t}>, <{t}>)", f"Math.copySign(<{t}>, ({t}) <int>)"])


OPERATORS = {
    "int": _integer_operators("int"), "long": _integer_operators("long"),
    "float": _float_operators("float"), "double": _float_operators("double") + ["(<double> + <float>)"],
    "boolean": _each("(<boolean> # <boolean>)", "&& && && || || || & | ^ ==") + ["(!<boolean>)"],
}

DIVISIONS = {
    "int": _integer_divisions("int"), "long": _integer_divisions("long"),
    "float": ["(<float> % <float>)", "(<float> % 3f)", "(<float> / 3f)"],
    "double": ["(<double> % <double>)", "(<double> % 1d)", "(<double> / 10d)"],
}

LIBRARY = {
    "int": _integer_library("int") + [
        form for t in ("int", "long") for form in
        _each(f"{WRAPPERS[t]}.#(<{t}>)", "bitCount numberOfLeadingZeros numberOfTrailingZeros signum")
        + _each(f"{WRAPPERS[t]}.#(<{t}>, <{t}>)", "compare compareUnsigned")
    ] + ["Math.round(<float>)", "Float.compare(<float>, <float>)", "Double.compare(<double>, <double>)",
         "Float.floatToIntBits(<float>)", "Math.getExponent(<double>)", "Byte.toUnsignedInt(<byte>)",
         "Math.addExact(<short>, <char>)", "Math.multiplyExact(<short>, <byte>)"],
    "long": _integer_library("long") + ["Math.round(<double>)", "Double.doubleToLongBits(<double>)",
                                        "Math.multiplyHigh(<long>, <long>)", "Integer.toUnsignedLong(<int>)"],
    "float": _float_library("float") + ["Float.intBitsToFloat(<int>)", "((float) Math.sqrt(<float>))"],
    "double": _float_library("double") + _each("Math.#(<double>)", "sqrt sqrt floor ceil rint")
    + ["Double.longBitsToDouble(<long>)"],
    "boolean": _each("Float.#(<float>)", "isNaN isInfinite isFinite") + _each("Double.#(<double>)", "isNaN isFinite"),
}
