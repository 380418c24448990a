#!/usr/bin/env python3
"""Measures what bench.py does not: first runs, overheads, scaling, the n = 4096 product and explicit kernels."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ["tests/cases/Check.java", "tests/cases/workloads/*.java", "bench/limits/*.java", "examples/kernels/*.java",
           "bench/kernels/*.java"]
# Each has one size that its work is proportional to.
LINEAR = ["Saxpy", "DotProduct", "BlackScholes", "MonteCarloRuin", "KMeansAssign", "Levenshtein"]


@dataclass(frozen=True)
class Run:
    """What one process printed and used."""

    output: str
    seconds: float
    peak_mb: float

    def times(self) -> tuple[float, float]:
        """The first repetition's milliseconds, and the later ones' median."""
        first, warm = re.findall(r"^time ([\d.]+) ([\d.]+)$", self.output, re.MULTILINE)[0]
        return float(first), float(warm)

    def logged(self, pattern: str) -> list[float]:
        """The number after each match in Bromo's log."""
        return [float(found) for found in re.findall(pattern + r" ([\d.]+)", self.output)]


def execute(command: Sequence[str | Path]) -> Run:
    """Runs a command, which must succeed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"limits: {' '.join(map(str, command))} failed:\n{output[-2000:]}")
    return Run(output, time.perf_counter() - start, usage.ru_maxrss / 1024)


@dataclass(frozen=True)
class Bench:
    """Starts the programs."""

    java: str
    jar: Path
    work: Path
    device: str
    rounds: int
    sizes: list[str]

    def run(self, device: str | None, *program: str, **properties: object) -> Run:
        """With no device, runs without the agent."""
        flags = [f"-D{name.replace('_', '.')}={value}" for name, value in ({"size": "large"} | properties).items()]
        agent = [f"-javaagent:{self.jar}", f"-Dbromo.device={device}"] if device else []
        return execute([self.java, "--enable-native-access=ALL-UNNAMED", "-XX:MaxRAMPercentage=70", *agent, *flags,
                        "-cp", f"{self.jar}:{self.work}", *program])

    def paired(self, *measures: Callable[[], float]) -> list[float]:
        """Takes each measure in turn, for each round, and gives their medians."""
        rounds = [[measure() for measure in measures] for _ in range(self.rounds)]
        return [statistics.median(column) for column in zip(*rounds)]


def first_run(bench: Bench) -> None:
    """One stream of about two seconds, run once in `auto` with an empty cache."""
    def cold(name: str, scale: float) -> float:
        with tempfile.TemporaryDirectory() as cache:
            return bench.run("auto", name, scale=scale, scaleFrom=600, bromo_cache=cache).times()[0]

    for name in ["Mandelbrot", "Dft", "RayTracer"]:
        scale = 1.0
        for _ in range(2):
            # Two sizes grow, or the work is the square of one.
            scale *= (2000 / bench.run(None, name, scale=scale, scaleFrom=600).times()[0]) ** 0.5
        plain, auto = bench.paired(lambda: bench.run(None, name, scale=scale, scaleFrom=600).times()[0],
                                   lambda: cold(name, scale))
        print(f"{name}: JVM {plain:.0f} ms, auto {auto:.0f} ms ({plain / auto:.1f}x)")


def placement(bench: Bench) -> None:
    """Times in `auto` over the best named device's: after five repetitions and a second, and then in the next
    process's second repetition."""
    def warm(device: str | None, name: str, size: str) -> Callable[[], float]:
        return lambda: bench.run(device, name, size=size, reps=6, seconds=0.3).times()[1]

    def auto(name: str, size: str) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as cache:
            return (bench.run("auto", name, size=size, reps=10, seconds=2, bromo_cache=cache).times()[1],
                    bench.run("auto", name, size=size, reps=2, bromo_cache=cache).times()[1])

    for size in bench.sizes:
        for source in sorted(ROOT.glob("tests/cases/workloads/*.java")):
            devices = [None, *sorted({"cpu", bench.device})]
            best = min(bench.paired(*(warm(device, source.stem, size) for device in devices)))
            rounds = [auto(source.stem, size) for _ in range(bench.rounds)]
            first, second = (statistics.median(times[i] for times in rounds) for i in (0, 1))
            print(f"{source.stem}, {size}: best {best:.4f} ms, {first / best:.2f}x, {second / best:.2f}x", flush=True)


def overhead(bench: Bench) -> None:
    """What a stream that stays on the JVM pays, and what a program with no stream does."""
    plain, auto = bench.paired(lambda: bench.run(None, "TinyStreams", "many", reps=10).times()[1],
                               lambda: bench.run("auto", "TinyStreams", "many", reps=10).times()[1])
    print(f"a stream on the JVM: {plain:.0f} ns, and {auto - plain:.0f} ns more with the agent")
    plain, auto = bench.paired(lambda: bench.run(None, "TinyStreams").seconds,
                               lambda: bench.run("auto", "TinyStreams").seconds)
    print(f"start-up: {1000 * plain:.0f} ms, and {1000 * (auto - plain):.0f} ms more with the agent")


def latency(bench: Bench) -> None:
    """The 99th percentile of small and medium streams' times on 32 threads, in `auto` with an empty cache."""
    def p99(device: str | None, pause_us: int) -> Callable[[], float]:
        def measure() -> float:
            with tempfile.TemporaryDirectory() as cache:
                return bench.run(device, "MixedStreams", "4", str(pause_us), bromo_cache=cache).logged("p99")[0]
        return measure

    for pause_us in (0, 1000, 10_000):
        plain, auto = bench.paired(p99(None, pause_us), p99("auto", pause_us))
        print(f"{pause_us} us between streams: JVM {plain:.3f} ms, auto {auto:.3f} ms ({auto / plain:.2f}x)")


def maven(bench: Bench) -> None:
    """A Maven build of the test cases' sources, which has no numeric work."""
    def build(*flags: str) -> Callable[[], float]:
        def seconds() -> float:
            shutil.rmtree(project / "target", ignore_errors=True)
            return execute(["env", f"MAVEN_OPTS={' '.join(flags)}", "mvn", "--quiet", "--batch-mode", "--file",
                            project / "pom.xml", "compiler:compile"]).seconds
        return seconds

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        shutil.copytree(ROOT / "tests/cases", project / "src/main/java")
        pom = (ROOT / "tests/production/project/pom.xml").read_text()
        (project / "pom.xml").write_text(re.sub("<dependencies>.*</dependencies>", "", pom, flags=re.DOTALL))
        plain, auto = bench.paired(build(), build(f"-javaagent:{bench.jar}"))
    print(f"{plain:.2f} s, and {auto:.2f} s with the agent ({auto / plain:.3f}x)")


def compilation(bench: Bench) -> None:
    """The time until each workload's kernels are ready for `cpu`, once the helper is unpacked."""
    found: dict[str, list[float]] = {"compiled": [], "from the cache": []}
    with tempfile.TemporaryDirectory() as cache:
        bench.run("cpu", "PlainProduct", "8", bromo_cache=cache)
        for source in sorted(ROOT.glob("tests/cases/workloads/*.java")):
            for times in found.values():
                run = bench.run("cpu", source.stem, size="small", bromo_cache=cache, bromo_log="true")
                times += run.logged("compiled for cpu in")
    for how, times in found.items():
        print(f"{how}: median {statistics.median(times):.1f} ms, from {min(times):.1f} to {max(times):.1f}")


def scaling(bench: Bench) -> None:
    """Time and peak memory for each item, at ten times the large size, over those at the large size."""
    for name in LINEAR:
        small, large = (bench.run(bench.device, name, scale=scale, scaleFrom=100_000, reps=8) for scale in (1, 10))
        print(f"{name}: time {large.times()[1] / small.times()[1] / 10:.2f}x, "
              f"memory {large.peak_mb / small.peak_mb / 10:.2f}x")


def product(bench: Bench) -> None:
    """The plain product's kernel."""
    for relaxed in ("false", "true"):
        run = bench.run(bench.device, "PlainProduct", "4096", reps=6, bromo_log="true", bromo_relaxed=relaxed)
        kernel = statistics.median(run.logged(", kernel")[3:])
        print(f"relaxed {relaxed}: kernel {kernel:.2f} ms, in all {run.times()[1]:.1f} ms")


def pipelines(bench: Bench) -> None:
    """Sorts, scans, groupings and stateful stages: warm milliseconds on the JVM and on the device."""
    for millions, names in ((100, ["sortInts", "sortDoubles", "prefix"]),
                            (50, ["grouping", "distinct", "histogram", "flatMap", "limit", "random"])):
        plain, offloaded = ([line.split() for line in bench.run(device, "Pipelines", str(millions), *names).output
                             .splitlines()] for device in (None, bench.device))
        for (name, jvm_ms, expected), (_, ms, result) in zip(plain, offloaded):
            print(f"{name}: {float(jvm_ms):.1f}, {float(ms):.1f}" + ("" if result == expected else ", WRONG RESULT"))


def kernels(bench: Bench) -> None:
    """The explicit-kernel examples, beside CUDA C and cuBLAS where nvcc is installed."""
    def times(run: Run) -> dict[str, float]:
        return {name: float(ms) for name, ms in re.findall(r"^time (\w+) ([\d.]+)$", run.output, re.MULTILINE)}

    peer: dict[str, float] = {}
    if bench.device == "cuda" and shutil.which("nvcc"):
        execute(["nvcc", "-O3", "--fmad=false", "-arch=native", ROOT / "bench/kernels/kernels.cu", "-lcublas", "-o",
                 bench.work / "kernels"])
        peer = times(execute([bench.work / "kernels"]))
    divisor = "8" if bench.device == "cpu" else "1"
    for name, ms in times(bench.run(None, "KernelTimes", divisor, bromo_device=bench.device)).items():
        print(f"{name}: {ms:.4f} ms" + (f", CUDA C {peer[name]:.4f} ms ({ms / peer[name]:.2f}x)" if peer else ""))


SECTIONS = {section.__name__.replace("_", "-"): section
            for section in (first_run, overhead, latency, maven, compilation, placement, scaling, product,
                            pipelines, kernels)}


def main() -> None:
    """Runs the sections that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--device", default="cpu", help="for the last five sections (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=5, help="processes behind a paired median (default: %(default)s)")
    parser.add_argument("--sizes", nargs="+", default=["tiny", "small", "large"], help="for placement")
    parser.add_argument("--java", default="java")
    parser.add_argument("--jar", type=Path, default=ROOT / "build/bromo.jar")
    parser.add_argument("--work", type=Path, default=ROOT / "build/limits", help="the folder for classes")
    parser.add_argument("--prepare", action="store_true", help="only compile the programs")
    parser.add_argument("--prepared", action="store_true", help="do not compile them")
    options = parser.parse_args()
    for name in set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section '{name}': choose from {', '.join(SECTIONS)}")
    if not options.prepared:
        sources = [path for pattern in SOURCES for path in ROOT.glob(pattern)]
        execute(["javac", "-cp", options.jar, "-d", options.work, *sources])
    for name in [] if options.prepare else options.sections or SECTIONS:
        print(f"\n{SECTIONS[name].__doc__}", flush=True)
        SECTIONS[name](Bench(options.java, options.jar, options.work.resolve(), options.device, options.rounds,
                             options.sizes))


if __name__ == "__main__":
    main()
