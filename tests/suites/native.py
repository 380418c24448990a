"""The C tests, which run under AddressSanitizer and UndefinedBehaviorSanitizer."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import harness
from suites.core import PROGRAMS, Context, Test, require, run

# Keeps a sanitizer's report apart from ir-opt's refusal of its input.
SANITIZERS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}
RUN_LINE = re.compile(r"; RUN: (not )?ir-opt (.*)%s \| FileCheck(.*) %s")


def unit_tests(context: Context) -> Iterator[Test]:
    """Each test of tests/unit in a process of its own."""
    for name in run([PROGRAMS / "unit", "--list"]).stdout.split():
        yield Test(name, partial(run, [PROGRAMS / "unit", name], timeout=60, env=SANITIZERS))


def _check_ir(path: Path) -> None:
    lines = [line for line in path.read_text().splitlines() if line.startswith("; RUN:")]
    require(lines, "it has no RUN line")
    for line in lines:
        if not (parts := RUN_LINE.fullmatch(line)):
            raise harness.Failure(f"expected '; RUN: [not] ir-opt [options] %s | FileCheck [options] %s': {line}")
        refused, options, check_options = parts.groups()
        done = run([PROGRAMS / "ir-opt", *options.split(), path], status=1 if refused else 0, timeout=30,
                   env=SANITIZERS)
        run(["FileCheck-19", *check_options.split(), path], stdin=done.stderr if refused else done.stdout)


def ir_tests(context: Context) -> Iterator[Test]:
    """The files of tests/ir. With `not`, ir-opt must refuse the input, and FileCheck reads its complaint."""
    for path in sorted((harness.ROOT / "tests/ir").glob("*.ir")):
        yield Test(path.stem, partial(_check_ir, path))
