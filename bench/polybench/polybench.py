#!/usr/bin/env python3
"""Times the PolyBench computations as plain Java methods, with and without Bromo, and prints a Markdown table.

Exits with 1 if a result differs from the JVM's in any bit, or if a named device left a parallel method to the JVM.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "tests/cases"))

import harness  # noqa: E402

SOURCES = sorted(HERE.glob("*.java"))
CLASSES = {
    "LinearAlgebra": "gemm twoMm threeMm doitgen symm syrk syr2k trmm atax bicg mvt gemver gesummv",
    "Solvers": "lu cholesky gramSchmidt trisolv durbin",
    "Mining": "covariance correlation",
    "Stencils": "jacobi1d jacobi2d heat3d fdtd2d adi seidel2d",
}
METHODS = {name: f"{owner}::{name}" for owner, names in CLASSES.items() for name in names.split()}
# These use each element about once, so memory or the bus bounds them.
LIGHT = ("atax", "bicg", "mvt", "gemver", "gesummv")
# Dependences keep all or most of their work sequential.
SEQUENTIAL = ("trisolv", "durbin", "seidel2d")
HEAVY = tuple(name for name in METHODS if name not in LIGHT + SEQUENTIAL)
GROUPS = {"heavy": HEAVY, "light": LIGHT, "sequential": SEQUENTIAL}


def parse_options() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", default=list(METHODS), metavar="NAME",
        help=f"computations, or the groups {', '.join(GROUPS)} (default: all)")
    add("--devices", nargs="+", default=["cpu", "auto"], metavar="NAME", help="default: cpu auto")
    add("--size", default="large", choices=harness.SIZES, help="default: %(default)s")
    add("--reps", type=int, default=8, help="repetitions in each process with Bromo (default: %(default)s)")
    add("--jvm-reps", type=int, help="repetitions in each process without it (default: the same)")
    add("--classes", type=Path, metavar="DIR", help="the programs, compiled; they are put there if it is missing")
    add("--java", default="java", metavar="PATH")
    add("--jar", type=Path, default=harness.JAR, metavar="PATH", help="default: build/bromo.jar")
    options = parser.parse_args()
    options.names = [name for word in options.names for name in GROUPS.get(word, [word])]
    if unknown := [name for name in options.names if name not in METHODS]:
        parser.error(f"there is no computation {unknown[0]}; choose from {', '.join(METHODS)}")
    return options


def run(name: str, classes: Path, flags: Sequence[str], size: str, reps: int = 1,
        java: str | Path = "java") -> harness.Output:
    """One computation, in a JVM of its own."""
    offload = [f"-Dbromo.offload={METHODS[name]}"] if flags else []
    return harness.run_case("PolyBench", classes, [f"-Dname={name}", *flags, *offload], java=java, size=size, reps=reps,
                            timeout=600)


def judge(name: str, device: str, expected: harness.Output, actual: harness.Output, report: Path) -> None:
    """Raises a Failure unless the run was right, and ran where it had to."""
    harness.compare(expected, actual)
    if device != "auto" and name not in SEQUENTIAL:
        harness.require_offload(harness.read_report(report), device, timed=True)


def measure(options: argparse.Namespace, name: str, classes: Path, report: Path) -> list[float]:
    """The warm time on the JVM, and then on each device, in milliseconds."""
    expected = run(name, classes, [], options.size, options.jvm_reps or options.reps, options.java)
    outputs = [expected]
    for device in options.devices:
        flags = harness.agent_flags(options.jar, device, report)
        outputs.append(run(name, classes, flags, options.size, options.reps, options.java))
        judge(name, device, expected, outputs[-1], report)
    return [output.warm_ms or 0 for output in outputs]


def print_row(*cells: str) -> None:
    """One line of the table."""
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> int:
    """Measures each computation in turn."""
    options = parse_options()
    speedups: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory(prefix="bromo-polybench-") as scratch:
        classes = options.classes or Path(scratch, "classes")
        if not classes.is_dir():
            harness.compile_cases(SOURCES, classes)
        print_row("Method", "JVM, ms", *options.devices)
        print("|---|" + "--:|" * (1 + len(options.devices)))
        for name in options.names:
            try:
                jvm, *others = measure(options, name, classes, Path(scratch, "report.json"))
            except harness.Failure as failure:
                print(f"{name}: {failure}", file=sys.stderr)
                continue
            speedups[name] = [jvm / ms for ms in others]
            print_row(name, f"{jvm:.1f}", *(f"{ratio:.2f}x" for ratio in speedups[name]))
    for group, names in {**GROUPS, "all": tuple(METHODS)}.items():
        if all(name in speedups for name in names):
            means = map(statistics.geometric_mean, zip(*(speedups[name] for name in names)))
            print_row(f"Geometric mean, {group} ({len(names)})", "", *(f"{mean:.2f}x" for mean in means))
    return int(len(speedups) < len(options.names))


if __name__ == "__main__":
    sys.exit(main())
