#!/usr/bin/env python3
"""Times several spellings of each computation in bench/spellings, with and without Bromo, and prints Markdown tables.

Exits with 1 if a spelling failed, or if its result differs in any bit from the first spelling's on the plain JVM.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/cases"))

import harness  # noqa: E402
import machine  # noqa: E402
from arguments import add_work_folder, positive  # noqa: E402
from markdown import Row, number, section  # noqa: E402

SOURCES = sorted((Path(__file__).resolve().parent / "spellings").glob("*.java"))
COMPUTATIONS = [source.stem for source in SOURCES if source.stem != "Spellings"]
# These spellings use threads, executors or plain loops in place of a parallel stream.
TASK = "task:"


@dataclass(frozen=True)
class Timing:
    """One spelling's warm times, and where Bromo ran it."""

    spelling: str
    jvm_ms: float
    bromo_ms: float
    place: str

    @property
    def speedup(self) -> float:
        """Bromo's speed over the JVM's on the same spelling."""
        return self.jvm_ms / self.bromo_ms


def parse_options() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", default=COMPUTATIONS, metavar="NAME",
        help=f"of {', '.join(COMPUTATIONS)}, or how spellings start, as in Products.row (default: all)")
    add("--tasks", action="store_true", help="add the spellings that use no parallel stream")
    add("--device", default="cpu", metavar="NAME", help="default: %(default)s")
    add("--size", default="large", choices=harness.SIZES, help="default: %(default)s")
    add("--reps", type=positive, default=6, help="repetitions in each process with Bromo (default: %(default)s)")
    add("--jvm-reps", type=positive, help="repetitions in each process without it (default: the same)")
    add("--flag", action="append", default=[], help="a JVM flag for Bromo's runs, as in --flag=-Dbromo.log=FILE")
    add("--timeout", type=positive, default=120, help="seconds for one process (default: %(default)s)")
    add("--java", default="java", metavar="PATH")
    add_work_folder(parser, "build/spellings", "a JDK")
    return parser.parse_args()


class Bench:
    """Runs each spelling in processes of its own, so that none inherits another's JIT profile."""

    def __init__(self, options: argparse.Namespace, classes: Path, scratch: Path) -> None:
        self._options = options
        self._classes = classes
        self._scratch = scratch
        self._expected: dict[str, harness.Output] = {}

    def select(self) -> dict[str, list[str]]:
        """The spellings that the command line names, by computation."""
        chosen: dict[str, list[str]] = {}
        for name in self._options.names:
            computation, _, start = name.partition(".")
            found = [spelling for spelling in self._spellings(computation) if spelling.startswith(start)
                     and (start or self._options.tasks or not spelling.startswith(TASK))]
            if not found:
                raise harness.Failure(f"there is no spelling {name}; the computations are {', '.join(COMPUTATIONS)}")
            chosen[computation] = list(dict.fromkeys(chosen.get(computation, []) + found))
        return chosen

    def measure(self, computation: str, spelling: str) -> Timing:
        """Raises harness.Failure unless both runs give the computation's result."""
        options, report = self._options, self._scratch / "report.json"
        report.unlink(missing_ok=True)
        flags = [*harness.agent_flags(options.jar, options.device, report), f"-Dbromo.cache={self._scratch / 'cache'}"]
        jvm_ms = self._time(computation, spelling, [], options.jvm_reps or options.reps)
        bromo_ms = self._time(computation, spelling, flags + options.flag, options.reps)
        sites = harness.read_report(report)
        handed_back = sum(site.handed_back for site in sites)
        place = harness.describe_launches(sites) + (f", {handed_back} items handed back" if handed_back else "")
        return Timing(spelling, jvm_ms, bromo_ms, place)

    def _spellings(self, computation: str) -> list[str]:
        if computation not in COMPUTATIONS:
            return []
        return harness.execute([self._options.java, "-Dsize=tiny", "-cp", self._classes, computation]).stdout.split()

    def _time(self, computation: str, spelling: str, flags: Sequence[str], reps: int) -> float:
        options = self._options
        output = harness.run_case(computation, self._classes, [f"-Dspelling={spelling}", *flags], java=options.java,
                                  size=options.size, reps=reps, timeout=options.timeout)
        harness.compare(self._expected.setdefault(computation, output), output)
        if output.warm_ms is None:
            raise harness.Failure("printed no time")
        return output.warm_ms


def _spreads(timings: Sequence[Timing]) -> list[float]:
    fastest = min(timing.bromo_ms for timing in timings)
    return [timing.bromo_ms / fastest for timing in timings]


def _table(computation: str, timings: Sequence[Timing]) -> str:
    rows = [[timing.spelling, number(timing.jvm_ms), number(timing.bromo_ms), number(timing.speedup, "x"),
             number(spread), timing.place] for timing, spread in zip(timings, _spreads(timings))]
    legend = "Warm milliseconds. The spread is a spelling's time under Bromo over the fastest one's."
    return section(computation, legend, ["spelling", "JVM", "Bromo", "speed-up", "spread", "ran on"], rows)


def _summary_row(name: str, timings: Sequence[Timing], spreads: Sequence[float]) -> Row:
    speedups = [timing.speedup for timing in timings]
    return [name, number(statistics.geometric_mean(speedups), "x"), number(min(speedups), "x"),
            number(statistics.geometric_mean(spreads)), number(max(spreads))]


def _summary(measured: dict[str, list[Timing]]) -> str:
    rows = [_summary_row(name, timings, _spreads(timings)) for name, timings in measured.items()]
    if len(rows) > 1:
        rows.append(_summary_row("**all**", [timing for timings in measured.values() for timing in timings],
                                 [spread for timings in measured.values() for spread in _spreads(timings)]))
    head = ["computation", "mean speed-up", "least speed-up", "mean spread", "largest spread"]
    return section("Summary", "The means are geometric.", head, rows)


def run(bench: Bench, chosen: dict[str, list[str]]) -> bool:
    """Prints each computation's table as it is ready. Returns whether every spelling held."""
    measured: dict[str, list[Timing]] = {}
    held = True
    for computation, spellings in chosen.items():
        for spelling in spellings:
            try:
                timing = bench.measure(computation, spelling)
            except harness.Failure as failure:
                verdict = "WRONG" if isinstance(failure, harness.WrongResult) else "FAILED"
                print(f"{computation}.{spelling} {verdict}: {failure}\n", flush=True)
                held = False
            else:
                measured.setdefault(computation, []).append(timing)
        if computation in measured:
            print(_table(computation, measured[computation]), end="", flush=True)
    print(_summary(measured).rstrip())
    return held


def main() -> int:
    """Prepares, runs, or both."""
    options = parse_options()
    classes = options.work.resolve() / "classes"
    if not options.prepared:
        shutil.rmtree(classes, ignore_errors=True)
        harness.compile_cases(SOURCES, classes)
    if options.prepare:
        return 0
    if not classes.is_dir():
        raise harness.Failure(f"{options.work} is not prepared: run with --prepare first")
    with tempfile.TemporaryDirectory(prefix="bromo-spellings-") as scratch:
        bench = Bench(options, classes, Path(scratch))
        chosen = bench.select()
        parts = machine.describe(options.java, machine.nvidia_gpu())
        print(f"# Spellings on {options.device}\n\n{'; '.join(f'{part}: {name}' for part, name in parts.items())}.\n")
        return 0 if run(bench, chosen) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except harness.Failure as failure:
        sys.exit(f"spellings: {failure}")
