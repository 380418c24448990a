"""Explicit kernels, with the jar on the class path and no agent; and the arrays that stay on a device."""

import json
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import harness
from suites.core import Context, Jdk, Test, need_device, require, require_equal, run

PROGRAMS = harness.ROOT / "tests/kernels"
EXAMPLES = harness.ROOT / "examples/kernels"
# Nothing is pinned under this flag, so `cpu` keeps copies as a GPU does.
COPYING = ("-Xcheck:jni",)
DEVICES = [("jvm", ()), ("cpu", ()), ("cpu", COPYING), ("cuda", ())]


def _classes(context: Context) -> Path:
    def compile_them() -> Path:
        folder = context.new_folder()
        harness.compile_java([*PROGRAMS.glob("*.java"), *EXAMPLES.glob("*.java")], folder, ["-cp", str(harness.JAR)])
        return folder

    return context.once("kernel programs", compile_them)


def _start(context: Context, jdk: Jdk, device: str, flags: Sequence[str], *program: str | Path,
           output: str = "") -> list[Any]:
    """Gives the report's sites that ran."""
    need_device(device)
    report = context.new_folder() / "report.json"
    report.write_text('{"sites": []}')
    options = [flag for flag in context.agent(device=device, report=report) if not flag.startswith("-javaagent")]
    done = run([jdk.java, *flags, *options, "-cp", f"{harness.JAR}:{_classes(context)}", *program])
    require_equal(done.stdout + done.stderr, output, "the output")
    return [site for site in json.loads(report.read_text())["sites"] if site["runs"]]


def _offloads(context: Context, jdk: Jdk, device: str, flags: Sequence[str], name: str, output: str) -> None:
    sites = _start(context, jdk, device, flags, name, output=output)
    require(device == "jvm" or sites, "nothing was launched")
    for site in sites:
        require(list(site["runs"]) == [device] and not site["handed_back"], f"not all of it ran on {device}: {site}")


def _graphs(context: Context, jdk: Jdk, device: str, flags: Sequence[str]) -> None:
    sites = _start(context, jdk, device, flags, "Graphs")
    if device == "jvm":
        return
    # Of the three kernels in the middle, the first two run as one.
    require_equal([site["runs"] for site in sites], [{device: runs} for runs in (1, 1, 1, 20)], "the runs")
    if flags or device == "cuda":
        iterated = sites[-1]
        # The buffer goes each way once, and the plain array once for each of two computes.
        least = 4096 * (4 + 2 * 8)
        require(least <= iterated["bytes_up"] < 1.1 * least and least <= iterated["bytes_down"] < 1.1 * least,
                f"it copied too much or too little: {iterated}")


def _devices(context: Context, jdk: Jdk, device: str, flags: Sequence[str]) -> None:
    cubin = []
    if device == "cuda" and shutil.which("nvcc"):
        need_device(device)
        ptx = context.new_folder() / "mark.ptx"
        ptx.write_text((PROGRAMS / "Devices.java").read_text().split('"""')[1])
        cubin = [ptx.with_suffix(".cubin")]
        run(["nvcc", "--cubin", "-arch=native", ptx, "-o", *cubin])
    _start(context, jdk, device, flags, "Devices", *cubin)


def _redefinition(context: Context, jdk: Jdk) -> None:
    jar = context.new_folder() / "swapper.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Premain-Class: Swapped\nCan-Redefine-Classes: true\n")
    _start(context, jdk, "cpu", [f"-javaagent:{jar}"], "Swapped")


def _stays(context: Context, jdk: Jdk, device: str, flags: Sequence[str], name: str) -> None:
    """A third repetition adds one copy of the data each way, however many steps it has."""
    def copied(reps: int) -> list[int]:
        report = context.new_folder() / "report.json"
        classes = context.classes(harness.CASES / "Check.java", harness.CASES / f"workloads/{name}.java")
        run([jdk.java, *flags, *context.agent(device=device, report=report), f"-Dreps={reps}", "-cp", classes, name])
        sites = json.loads(report.read_text())["sites"]
        return [sum(site[field] for site in sites) for field in ("bytes_up", "bytes_down")]

    need_device(device)
    data = {"HeatJacobi": 2 * 500 * 500 * 8, "NBodyArrays": 7 * 2000 * 4, "GameOfLife": 2 * 400 * 600}[name]
    up, down = (third - second for second, third in zip(copied(2), copied(3)))
    require(data <= up < 1.1 * data and 0 < down < 1.1 * data,
            f"{up} bytes went up and {down} came down, for {data} of data")


def _time_steps(context: Context, jdk: Jdk) -> None:
    classes = context.classes(harness.CASES / "Check.java", harness.CASES / "library/TimeSteps.java")
    copying = run([jdk.java, *COPYING, *context.agent(device="cpu", log="true"), "-cp", classes, "TimeSteps"])
    require_equal(copying.stdout, run([jdk.java, "-cp", classes, "TimeSteps"]).stdout, "the output")
    for method in ("plain", "watched", "growing", "swappingRows", "failing", "throwingHost"):
        require(f"stay on the device in TimeSteps.{method}\n" in copying.stderr, f"arrays do not stay in {method}")


def tests(context: Context) -> Iterator[Test]:
    """Every program on every JDK and device."""
    for jdk in context.jdks:
        yield Test(f"a redefined class invalidates its kernels, {jdk}", partial(_redefinition, context, jdk))
        yield Test(f"the host sees all that it looks at between streams, {jdk}", partial(_time_steps, context, jdk))
        for device, flags in DEVICES:
            where, on = f"on {device}{' with copies' if flags else ''}, {jdk}", (context, jdk, device, flags)
            for source in sorted(EXAMPLES.glob("*.java")):
                yield Test(f"{source.stem} {where}", partial(_offloads, *on, source.stem, "matches plain Java\n"))
            for name in ("Groups", "Buffers"):
                yield Test(f"{name} {where}", partial(_offloads, *on, name, ""))
            yield Test(f"Errors {where}", partial(_start, *on, "Errors"))
            yield Test(f"Graphs {where}", partial(_graphs, *on))
            yield Test(f"Devices {where}", partial(_devices, *on))
            for name in ("HeatJacobi", "NBodyArrays", "GameOfLife") if flags or device == "cuda" else ():
                yield Test(f"{name} copies once for all its steps {where}", partial(_stays, *on, name))
