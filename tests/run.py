#!/usr/bin/env python3
"""Runs Bromo's tests. `make test` builds what they need first, and passes TESTS on as the arguments."""

import argparse
import os
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent / "cases"))

import harness  # noqa: E402
from suites import (agent, cases, coexistence, command, devices, discovery, faults, gen, kernels,  # noqa: E402
                    lint, methods, native, production, programs, safety, targets, tracking)
from suites.core import Context, Skip, Test  # noqa: E402

SUITES: dict[str, Callable[[Context], Iterable[Test]]] = {
    "lint": lint.tests,
    "unit": native.unit_tests,
    "ir": native.ir_tests,
    "fuzz": programs.fuzz_tests,
    "math": programs.math_tests,
    "libraries": programs.library_tests,
    "demo": programs.demo_tests,
    "agent": agent.tests,
    "coexistence": coexistence.tests,
    "ptx": cases.ptx_tests,
    "cases": cases.tests,
    "kernels": kernels.tests,
    "methods": methods.tests,
    "discovery": discovery.tests,
    "command": command.tests,
    "targets": targets.tests,
    "gen": gen.tests,
    "devices": devices.tests,
    "tracking": tracking.tests,
    "faults": faults.tests,
    "safety": safety.tests,
    "production": production.tests,
    "endurance": production.long_tests,
    "matrix": cases.matrix_tests,
    "all-targets": targets.long_tests,
    "all-gen": gen.long_tests,
}
ON_REQUEST = ("endurance", "matrix", "all-targets", "all-gen")
DEFAULT_SUITES = [name for name in SUITES if name not in ON_REQUEST]
LABELS = {"passed": "ok  ", "failed": "FAIL", "skipped": "SKIP"}


def attempt(name: str, test: Test) -> tuple[str, str]:
    """Runs a test, and gives its outcome and what to print about it."""
    start = time.monotonic()
    try:
        test.run()
        outcome, detail = "passed", ""
    except Skip as skip:
        outcome, detail = "skipped", f": {skip}"
    except Exception as error:
        why = str(error) if isinstance(error, harness.Failure) else traceback.format_exc()
        outcome, detail = "failed", "".join(f"\n    {line}" for line in why.splitlines())
    seconds = time.monotonic() - start
    return outcome, f"{LABELS[outcome]} {name}{f' ({seconds:.0f} s)' if seconds >= 2 else ''}{detail}"


def run_all(tests: dict[str, Test], jobs: int) -> bool:
    """Prints each outcome as it comes, and then the failures again and the totals."""
    counts: Counter[str] = Counter()
    failed = []
    pool = ThreadPoolExecutor(jobs)
    try:
        names = {pool.submit(attempt, name, test): name for name, test in tests.items()}
        for future in as_completed(names):
            outcome, text = future.result()
            print(text, flush=True)
            counts[outcome] += 1
            if outcome == "failed":
                failed.append(names[future])
    finally:
        pool.shutdown(cancel_futures=True)
    print("".join(f"\nfailed: {name}" for name in failed))
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in LABELS))
    return not failed


def main() -> int:
    """Runs the suites that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE[:TEXT]", default=DEFAULT_SUITES,
                        help=f"{', '.join(SUITES)} (default: all before endurance); TEXT picks by name")
    parser.add_argument("--jobs", type=int, default=max(2, min(8, len(os.sched_getaffinity(0)) // 2)),
                        help="tests at once (default: %(default)s)")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be positive")
    if not (harness.ROOT / "build/compile_flags.txt").exists():
        parser.error("the test programs are not built: run make test")
    os.chdir(harness.ROOT)
    with tempfile.TemporaryDirectory(prefix="bromo-test-") as folder:
        context = Context(Path(folder))
        tests: dict[str, Test] = {}
        for selector in options.suites:
            suite, _, text = selector.partition(":")
            if suite not in SUITES:
                parser.error(f"there is no suite '{suite}': choose from {', '.join(SUITES)}")
            chosen = {f"{suite}: {test.name}": test for test in SUITES[suite](context) if text in test.name}
            if not chosen:
                parser.error(f"no test matches '{selector}'")
            tests |= chosen
        print(f"{len(tests)} tests; JDKs: {', '.join(str(jdk.version) for jdk in context.jdks)}", flush=True)
        return 0 if run_all(tests, options.jobs) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except harness.Failure as failure:
        sys.exit(f"tests: {failure}")
