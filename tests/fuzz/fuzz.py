#!/usr/bin/env python3
"""Runs random Java programs on a device, compares them with a sequential run on the JVM, and shrinks what differs.

Without --jar, the device is the plain JVM's parallel streams, which tests the generator itself.
Exit status: 0 passed, 1 failed, 2 could not run.
"""
import argparse
import math
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import corpus
from jvm import QUICK, Jvm, Outcome, SetupError
from program import FIRST_FOUND, FIRST_NEST, FIRST_SPELLING, FIRST_WHOLE, generate
from settings import varied_flags
from shrink import Shrinker
from summary import Summary
from tree import Edits, class_name

T = TypeVar("T")
R = TypeVar("R")
Results = list[tuple[corpus.Answer, Outcome, tuple[str, ...]]]  # with the flags that varied

FINDINGS = Path(__file__).resolve().parents[2] / "build" / "fuzz"
SEQUENTIAL = ("-Dfuzz.sequential=true", "-Djava.util.concurrent.ForkJoinPool.common.parallelism=0")
MOST_SHRUNK = 3
MOST_WRITTEN = 12


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--jar", type=Path, help="the agent")
    add("--device", default="cpu", help="the value of bromo.device (default: cpu)")
    add("--seed", type=int, default=0, help="the first program's seed; the others follow it (default: 0)")
    kind = parser.add_mutually_exclusive_group().add_argument
    for flag, first, what in (("--nests", FIRST_NEST, "offloaded loop nests"),
                              ("--whole", FIRST_WHOLE, "whole programs"),
                              ("--spellings", FIRST_SPELLING, "respelt loop nests in streams"),
                              ("--found", FIRST_FOUND, "loop nests amid other code, on several threads")):
        kind(flag, dest="first", action="store_const", const=first, help=f"{what}: adds {first} to the seeds")
    add("--count", type=int, help="how many programs (default: 200, or all that are prepared)")
    add("--vary", action="store_true", help="give each batch its own collector, bromo.memory, bromo.tracking and "
                                            "-Xcheck:jni, and in auto its own bromo.shuffle")
    add("--seconds", type=float, default=math.inf, help="start no batch after this long")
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
    stored("--prepared", type=Path, metavar="DIR", help="run DIR's programs, skipping --seed of them; needs no "
                                                        "javac, and does not shrink")
    options = parser.parse_args()
    if options.count is None:
        options.count = sys.maxsize if options.prepared else 200
    if options.seed < 0 or min(options.count, options.jobs, options.batch, options.timeout) <= 0:
        parser.error("--seed must not be negative; --count, --jobs, --batch and --timeout must be positive")
    if options.first:
        options.seed = options.seed % FIRST_NEST + options.first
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
        self.deadline = time.monotonic() + options.seconds
        self.stored = corpus.saved(options.prepared) if options.prepared else {}
        if options.prepared and not self.stored:
            raise SetupError(f"{options.prepared} holds no prepared programs")
        self.reference = Jvm(options.java, (*QUICK, *SEQUENTIAL), "", 60, FINDINGS)
        # Caches of its own keep thousands of kernels out of the user's.
        os.environ["POCL_CACHE_DIR"] = os.environ["CUDA_CACHE_PATH"] = f"{cache}/drivers"
        agent = ["--enable-native-access=ALL-UNNAMED", f"-javaagent:{options.jar}", f"-Dbromo.device={options.device}",
                 f"-Dbromo.cache={cache}"] if options.jar else []
        self.device = Jvm(options.java, (*agent, *options.flag), options.device if agent else "", options.timeout,
                          FINDINGS)

    def _batches(self) -> list[range]:
        first = self.options.seed
        if self.stored:
            first = first % FIRST_NEST + next(iter(self.stored)).start
        end = first + self.options.count
        groups = [range(max(first, each.start), min(end, each.stop)) for each in self.stored] or [range(first, end)]
        size = self.options.batch
        return [seeds[start:start + size] for seeds in groups for start in range(0, len(seeds), size)]

    def _device_with(self, flags: tuple[str, ...]) -> Jvm:
        return replace(self.device, flags=(*flags, *self.device.flags))

    def prepare(self, folder: Path) -> None:
        def prepare_batch(seeds: range) -> None:
            with tempfile.TemporaryDirectory() as classes:
                corpus.save(folder, Path(classes), corpus.build(self.reference, seeds, Path(classes)))

        folder.mkdir(parents=True, exist_ok=True)
        for stale in corpus.saved(folder).values():
            stale.unlink()
        list(in_parallel(self.options.jobs, prepare_batch, self._batches()))
        print(f"prepared {self.options.count} programs in {folder}")

    def _answers(self, seeds: range, classes: Path) -> list[corpus.Answer]:
        if not self.stored:
            return corpus.build(self.reference, seeds, classes)
        batch = next(path for held, path in self.stored.items() if seeds.start in held)
        return [answer for answer in corpus.load(batch, classes) if answer.seed in seeds]

    def _run(self, seeds: range) -> Results:
        if time.monotonic() > self.deadline:
            return []
        number = seeds.start % FIRST_NEST // self.options.batch
        flags = varied_flags(number, self.options.device, seeds.start >= FIRST_FOUND) if self.options.vary else ()
        with tempfile.TemporaryDirectory() as classes:
            answers = self._answers(seeds, Path(classes))
            outcomes = self._device_with(flags).run(Path(classes), [class_name(answer.seed) for answer in answers])
        return [(answer, outcomes[class_name(answer.seed)], flags) for answer in answers]

    def compare(self) -> Summary:
        summary = Summary(self.device.device)
        for results in in_parallel(self.options.jobs, self._run, self._batches()):
            for result in results:
                summary.add(*result)
        if not summary.programs:
            raise SetupError("no program ran")
        return summary

    def write_findings(self, summary: Summary) -> None:
        shrunk = [] if self.options.no_shrink or self.options.prepared else summary.differences[:MOST_SHRUNK]
        for seed in dict.fromkeys(summary.differences[:MOST_WRITTEN] + summary.handed_back[:MOST_WRITTEN]):
            program = generate(seed)
            edits: Edits = {}
            if seed in shrunk:
                edits = Shrinker(program, self.reference, self._device_with(summary.varied[seed]),
                                 self.options.shrink_time).shrink()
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
