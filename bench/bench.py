#!/usr/bin/env python3
"""Times the same work on the plain JVM, on Bromo, on Aparapi and as literal CUDA C and ISPC, and prints tables.

Exits with 1 if a contender failed, fell back to the JVM or gave a wrong result.
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/cases"))

import contenders  # noqa: E402
import harness  # noqa: E402
import machine  # noqa: E402
import tables  # noqa: E402
import workloads  # noqa: E402
from arguments import add_work_folder, positive  # noqa: E402
from prepare import WorkFolder, prepare  # noqa: E402
from results import Cell, Results  # noqa: E402
from rounds import run_round  # noqa: E402


def parse_options() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", default=["five"], choices=[*workloads.GROUPS, *workloads.SOURCES], metavar="NAME",
        help=f"workloads, or the groups {', '.join(workloads.GROUPS)} (default: five)")
    add("--contenders", nargs="+", default=contenders.NAMES, choices=contenders.NAMES, metavar="NAME",
        help=f"of {', '.join(contenders.NAMES)} (default: all; the JVM always runs, as the reference)")
    add("--size", default="large", choices=harness.SIZES, help="default: %(default)s")
    add("--rounds", type=positive, default=2, help="processes per contender and workload (default: %(default)s)")
    add("--reps", type=positive, default=10, help="repetitions in each process (default: %(default)s)")
    add("--same-inputs", action="store_true",
        help="let Bromo keep unchanged inputs on a GPU; otherwise it copies them each time, as the peers do")
    add("--timeout", type=positive, default=120, help="seconds for one process (default: %(default)s)")
    add("--budget", type=positive, default=math.inf, help="seconds after which no further process starts")
    add("--json", type=Path, metavar="FILE", help="save every sample here, after each round")
    add("--java", default="java", metavar="PATH")
    add_work_folder(parser, "build/bench", "compilers and Maven")
    options = parser.parse_args()
    if options.same_inputs and {contenders.APARAPI, contenders.CUDA_C} & set(options.contenders):
        parser.error("--same-inputs would be unfair to aparapi and cuda-c; leave them out with --contenders")
    return options


def run(options: argparse.Namespace, work: WorkFolder, scratch: Path) -> Results:
    """Measures the chosen contenders on the chosen workloads."""
    deadline = time.monotonic() + options.budget
    gpu = machine.nvidia_gpu()
    selected = workloads.select(options.workloads)
    setting = contenders.Setting(work, scratch, options.java, options.jar.resolve(), options.size, options.reps,
                                 options.timeout, has_gpu=gpu is not None, tracks=options.same_inputs)
    field = contenders.create(options.contenders, setting, selected)
    cells = {workload: {name: Cell() for name in field} for workload in selected}
    results = Results(machine.describe(options.java, gpu), options.size, options.reps, cells)
    in_time = True
    while in_time and results.rounds < options.rounds:
        in_time = run_round(field, results, deadline)
        if options.json:
            results.save(options.json)
    return results


def main() -> int:
    """Prepares, runs, or both."""
    options = parse_options()
    work = WorkFolder(options.work.resolve())
    if not options.prepared:
        for_ispc = workloads.select(options.workloads) if contenders.ISPC in options.contenders else []
        prepare(work, contenders.APARAPI in options.contenders, for_ispc)
    if options.prepare:
        return 0
    if not work.classes.is_dir():
        raise harness.Failure(f"{work.root} is not prepared: run with --prepare first")
    with tempfile.TemporaryDirectory(prefix="bromo-bench-") as scratch:
        results = run(options, work, Path(scratch))
    print(tables.render(results))
    return 0 if results.all_held() else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except harness.Failure as failure:
        sys.exit(f"bench: {failure}")
