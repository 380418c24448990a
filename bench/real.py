#!/usr/bin/env python3
"""Times whole programs that call libraries from Maven Central, with and without the agent at its default settings.

Prints Markdown tables. Exits with 1 if a program failed or gave a wrong result.
"""

import argparse
import itertools
import math
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/cases"))

import harness  # noqa: E402
import machine  # noqa: E402
import real_tables  # noqa: E402
from arguments import add_work_folder, positive  # noqa: E402
from real_pairs import Launcher, Pairing  # noqa: E402
from real_programs import DRIVERS, Folder, Program, find, select  # noqa: E402
from real_results import Outcome, Run  # noqa: E402


def parse_options() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="programs, or how their names start, such as Smile (default: all)")
    add("--cases", action="append", type=Path, metavar="DIR",
        help="take the programs from this folder of cases, not from bench/real/drivers; may be repeated")
    add("--named", action="store_true", help="give each case's `methods:` header to bromo.offload")
    add("--size", default="large", choices=harness.SIZES, help="default: %(default)s")
    add("--rounds", type=positive, default=3, help="rounds of three processes for each program (default: %(default)s)")
    add("--reps", type=positive, default=10, help="repetitions in each process (default: %(default)s)")
    add("--timeout", type=positive, default=120, help="seconds for one process (default: %(default)s)")
    add("--budget", type=positive, default=math.inf, help="seconds after which no program starts a further round")
    add("--json", type=Path, metavar="FILE", help="save every process and figure here, as the run goes")
    add("--reports", type=Path, metavar="DIR", help="set bromo.report, keep the reports here, and show where work ran")
    add("--runtime", type=Path, metavar="JDK", help="pack a Java runtime, made from this JDK, into the work folder")
    add("--java", metavar="PATH", help="default: the work folder's runtime if it has one, or else java")
    add_work_folder(parser, "build/real", "a JDK and Maven")
    options = parser.parse_args()
    if options.prepared and (options.cases or options.runtime):
        parser.error("--cases and --runtime choose what is prepared, so they cannot go with --prepared")
    if not options.prepare and not options.jar.exists():
        parser.error(f"{options.jar} is not built")
    return options


def measure_round(pairing: Pairing, program: Program, outcome: Outcome) -> str:
    """Adds a round to the outcome, or voids it. Returns a line of progress."""
    try:
        outcome.rounds.append(pairing.measure(program, len(outcome.rounds)))
    except harness.Failure as failure:
        outcome.rounds.clear()
        outcome.failure = str(failure)
        return outcome.failure
    return ", ".join(f"{side} {process.whole_s:.2f} s" for side, process in outcome.rounds[-1].items())


def measure(options: argparse.Namespace, folder: Folder, programs: Sequence[Program], java: str) -> Run:
    """Goes through all the programs in each round, so that a busy spell spoils only one round of each."""
    deadline = time.monotonic() + options.budget
    if options.reports:
        options.reports.mkdir(parents=True, exist_ok=True)
    launcher = Launcher(folder, java, options.size, options.reps, options.timeout)
    pairing = Pairing(launcher, options.jar.resolve(), options.named, options.reports)
    run = Run(machine.describe(java, machine.nvidia_gpu()), options.size, options.reps, options.named,
              {program.name: Outcome(program.threads) for program in programs})
    for turn, program in itertools.product(range(options.rounds), programs):
        outcome = run.outcomes[program.name]
        if outcome.failure is None and time.monotonic() < deadline:
            progress = measure_round(pairing, program, outcome)
            print(f"round {turn + 1}, {program.name}: {progress}", file=sys.stderr, flush=True)
            if options.json:
                run.save(options.json)
    return run


def main() -> int:
    """Prepares, runs, or both."""
    options = parse_options()
    folder = Folder(options.work.resolve())
    if not options.prepared:
        sources = find(options.cases or [DRIVERS])
        folder.fill([sources[name] for name in select(sources, options.names)], options.runtime)
    programs = folder.programs()
    if options.prepare:
        print(f"{folder.root} holds {len(programs)} programs in {folder.megabytes():.1f} MB")
        return 0
    chosen = [programs[name] for name in select(programs, options.names)]
    with tempfile.TemporaryDirectory(prefix="bromo-real-") as scratch:
        run = measure(options, folder, chosen, options.java or folder.java(Path(scratch)))
    print(real_tables.render(run))
    return int(any(outcome.failure for outcome in run.outcomes.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except harness.Failure as failure:
        sys.exit(f"real: {failure}")
