#!/usr/bin/env python3
"""Compares Bromo's Gen9 code with what Intel's ocloc makes of Bromo's OpenCL C, on the workloads.

Both run in the simulator, on the same launches, and must give the JVM's results. Run `make test TESTS=gen` first.
"""

import argparse
import os
import resource
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

sys.path.append(str(Path(__file__).resolve().parents[1] / "cases"))

import harness  # noqa: E402

LIBRARY = harness.ROOT / "build/tests/simulated-gen"


@dataclass(frozen=True)
class Measure:
    """One compiler's code for one workload, over all its kernels."""

    instructions: int
    lanes: str
    compile_ms: float
    spills: int
    fills: int


def measure(name: str, classes: Path, device: str, size: str, expected: harness.Output) -> Measure:
    """Runs a workload on `gen:gpu` or on `opencl`, with the simulator as OpenCL's only device."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        flags = harness.agent_flags(harness.JAR, device, folder / "report")
        env = {**os.environ, "LD_LIBRARY_PATH": str(LIBRARY), "SIMULATED_OPENCL_LOG": str(folder / "counts")}
        harness.compare(expected, harness.run_case(name, classes, flags, size=size, timeout=600, env=env))
        harness.require_offload(harness.read_report(folder / "report"), device.partition(":")[0], timed=True)
        lines = [line.split(" ") for line in (folder / "counts").read_text().splitlines()]
    builds = [line for line in lines if line[0] == "build"]
    return Measure(sum(int(line[2]) for line in lines if line[0] == "launch"),
                   "+".join(sorted({build[1] for build in builds}, key=int)),
                   sum(float(build[2]) for build in builds),
                   sum(int(build[3]) for build in builds), sum(int(build[4]) for build in builds))


def ocloc_start_ms() -> float:
    """The part of each of ocloc's times that is the same for any kernel."""
    times = []
    with tempfile.TemporaryDirectory() as temporary:
        source = Path(temporary) / "empty.cl"
        source.write_text("kernel void run() {}")
        for _ in range(5):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            harness.execute(["ocloc", "compile", "-file", source, "-device", "skl", "--format", "zebin",
                             "-out_dir", temporary])
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            times.append(1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime))
    return median(times)


def main() -> None:
    """Prints a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=harness.SIZES, default="small", help="(default: %(default)s)")
    parser.add_argument("names", nargs="*", help="workloads (default: all)")
    options = parser.parse_args()
    sources = [source for source in harness.sources("workloads") if source.stem in (options.names or [source.stem])]
    if len(sources) < len(set(options.names)):
        parser.error("there is no such workload")
    print("| Workload | Instructions, Bromo / ocloc | SIMD | Spills + fills | Compilation, ms |\n|---|--:|--:|--:|--:|")
    ratios, speedups = [], []
    with tempfile.TemporaryDirectory() as temporary:
        classes = Path(temporary)
        harness.compile_cases(sources, classes)
        for source in sources:
            expected = harness.run_case(source.stem, classes, size=options.size)
            ours, theirs = (measure(source.stem, classes, device, options.size, expected)
                            for device in ("gen:gpu", "opencl"))
            ratios.append(ours.instructions / theirs.instructions)
            speedups.append(theirs.compile_ms / ours.compile_ms)
            print(f"| {source.stem} | {ratios[-1]:.2f} | {ours.lanes} / {theirs.lanes} "
                  f"| {ours.spills + ours.fills} / {theirs.spills + theirs.fills} "
                  f"| {ours.compile_ms:.1f} / {theirs.compile_ms:.0f} |", flush=True)
    print(f"| **Geometric mean** | **{geometric_mean(ratios):.2f}** | | | **{geometric_mean(speedups):.0f}x faster** |")
    print(f"\nocloc takes {ocloc_start_ms():.0f} ms for an empty kernel.")


if __name__ == "__main__":
    try:
        main()
    except harness.Failure as failure:
        sys.exit(f"compare: {failure}")
