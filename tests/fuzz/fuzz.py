#!/usr/bin/env python3
"""Runs random Java programs on a device, compares them with a sequential run on the JVM, and shrinks what differs.

Without --jar, the device is the plain JVM's parallel streams, which tests the generator itself.
Exit status: 0 passed, 1 failed, 2 could not run.
"""
import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import corpus
from jvm import QUICK, Jvm, Outcome, SetupError
from program import FIRST_NEST, generate
from shrink import Shrinker
from summary import Summary
from tree import Edits, class_name

T = TypeVar("T")
R = TypeVar("R")
Results = list[tuple[corpus.Answer, Outcome]]

FINDINGS = Path(__file__).resolve().parents[2] / "build" / "fuzz"
MOST_SHRUNK = 3
MOST_WRITTEN = 12


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--jar", type=Path, help="the agent")
    add("--device", default="cpu", help="the value of bromo.device (default: cpu)")
    add("--seed", type=int, default=0, help="the first program's seed; the others follow it (default: 0)")
    add("--nests", action="store_true", help=f"offload loop nests instead of streams: adds {FIRST_NEST} to the seeds")
    add("--count", type=int, default=200, help="how many programs (default: 200)")
    add("--java", default="java", help="the launcher; a javac beside it is preferred")
    add("--jobs", type=int, default=1, help="batches at once (default: 1)")
    add("--batch", type=int, default=200, help="programs for each JVM (default: 200)")
    add("--flag", action="append", default=[], help="an option for the device's JVM, as --flag=-Xmx1g; repeatable")
    add("--timeout", type=float, default=60, help="seconds after which a program has hung (default: 60)")
    add("--no-shrink", action="store_true", help="write failing programs as they are")
    add("--shrink-time", type=float, default=120, help=f"seconds for each of {MOST_SHRUNK} differences (default: 120)")
    add("--show", action="store_true", help="print the stand-alone source of --seed, and stop")
    stored = parser.add_mutually_exclusive_group().add_argument
    stored("--prepare", type=Path, metavar="DIR", help="only compile, and record the JVM's answers in DIR")
    stored("--prepared", type=Path, metavar="DIR", help="run all that DIR holds; needs no javac, and does not shrink")
    options = parser.parse_args()
    if options.seed < 0 or min(options.count, options.jobs, options.batch, options.timeout) <= 0:
        parser.error("--seed must not be negative; --count, --jobs, --batch and --timeout must be positive")
    options.seed = options.seed % FIRST_NEST + FIRST_NEST if options.nests else options.seed
    if options.jar and not options.prepare and not options.jar.is_file():
        parser.error(f"{options.jar} does not exist")
    if not options.show and not shutil.which(options.java):
        parser.error(f"cannot run {options.java}")
    return options


def in_parallel(jobs: int, work: Callable[[T], R], batches: Sequence[T]) -> Iterator[R]:
    pool = ThreadPoolExecutor(jobs)
    try:
        for done, result in enumerate(pool.map(work, batches), 1):
            if sys.stderr.isatty():
                print(f"batch {done} of {len(batches)}", end="\r", file=sys.stderr)
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


class Campaign:
    def __init__(self, options: argparse.Namespace, cache: str) -> None:
        self.options = options
        seeds = range(options.seed, options.seed + options.count)
        self.batches = [seeds[start:start + options.batch] for start in range(0, len(seeds), options.batch)]
        self.reference = Jvm(options.java, (*QUICK, "-Dfuzz.sequential=true"), "", 60, FINDINGS)
        # A cache of its own keeps thousands of kernels out of the user's.
        agent = ["--enable-native-access=ALL-UNNAMED", f"-javaagent:{options.jar}", f"-Dbromo.device={options.device}",
                 f"-Dbromo.cache={cache}"] if options.jar else []
        self.device = Jvm(options.java, (*agent, *options.flag), options.device if agent else "", options.timeout,
                          FINDINGS)

    def prepare(self, folder: Path) -> None:
        def prepare_batch(seeds: range) -> None:
            with tempfile.TemporaryDirectory() as classes:
                corpus.save(folder, Path(classes), corpus.build(self.reference, seeds, Path(classes)))

        folder.mkdir(parents=True, exist_ok=True)
        for stale in corpus.saved(folder):
            stale.unlink()
        list(in_parallel(self.options.jobs, prepare_batch, self.batches))
        print(f"prepared {self.options.count} programs in {folder}")

    def _on_device(self, classes: Path, answers: Sequence[corpus.Answer]) -> Results:
        outcomes = self.device.run(classes, [class_name(answer.seed) for answer in answers])
        return [(answer, outcomes[class_name(answer.seed)]) for answer in answers]

    def _fresh(self, seeds: range) -> Results:
        with tempfile.TemporaryDirectory() as classes:
            return self._on_device(Path(classes), corpus.build(self.reference, seeds, Path(classes)))

    def compare(self) -> Summary:
        jobs, folder = self.options.jobs, self.options.prepared
        if not folder:
            batches = in_parallel(jobs, self._fresh, self.batches)
        elif corpus.saved(folder):
            batches = in_parallel(jobs, lambda jar: self._on_device(jar, corpus.load(jar)), corpus.saved(folder))
        else:
            raise SetupError(f"{folder} holds no prepared programs")
        summary = Summary(offloads=self.device.device not in ("", "jvm"))
        for results in batches:
            for answer, outcome in results:
                summary.add(answer, outcome)
        return summary

    def write_findings(self, summary: Summary) -> None:
        shrunk = [] if self.options.no_shrink or self.options.prepared else summary.differences[:MOST_SHRUNK]
        for seed in dict.fromkeys(summary.differences[:MOST_WRITTEN] + summary.handed_back[:MOST_WRITTEN]):
            program = generate(seed)
            edits: Edits = {}
            if seed in shrunk:
                edits = Shrinker(program, self.reference, self.device, self.options.shrink_time).shrink()
            path = FINDINGS / f"{class_name(seed)}.java"
            path.write_text(program.stand_alone(edits))
            before, after = len(program.source("P", {}).splitlines()), len(program.source("P", edits).splitlines())
            print(f"{path} ({f'shrunk from {before} to {after} lines' if edits else 'not shrunk'})", flush=True)


def main() -> int:
    options = parse_arguments()
    if options.show:
        print(generate(options.seed).stand_alone({}), end="")
        return 0
    FINDINGS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as cache:
        campaign, start = Campaign(options, cache), time.monotonic()
        if options.prepare:
            campaign.prepare(options.prepare)
            return 0
        summary = campaign.compare()
        seconds = time.monotonic() - start
        campaign.write_findings(summary)
    print(*summary.lines(), f"{'passed' if summary.passed() else 'FAILED'} in {seconds:.0f} s", sep="\n")
    return 0 if summary.passed() else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SetupError as error:
        print(f"fuzz: {error}", file=sys.stderr)
        sys.exit(2)
