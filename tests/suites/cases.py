"""The cases, judged against the plain JVM: on each device, under each kind of JVM, and on a GPU with no memory."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import harness
from suites.core import PROGRAMS, Context, Jdk, Skip, Test, need_device, require, require_match, run

CASES = harness.sources("workloads", "semantics", "library")
# Each JDK compiles those of these that suit it.
LATER_CASES = [*(source for source in harness.sources("vectors") if harness.header(source, "needs")),
               *harness.sources("segments")]

# By name: the JVM's flag, and the first JDK that has it.
VARIANTS = {
    "Serial": ("-XX:+UseSerialGC", 17),
    "Parallel": ("-XX:+UseParallelGC", 17),
    "Z": ("-XX:+UseZGC", 17),
    "Shenandoah": ("-XX:+UseShenandoahGC", 17),
    "compact headers": ("-XX:+UseCompactObjectHeaders", 25),
    "checked JNI": ("-Xcheck:jni", 17),
    "AVX2": ("-XX:UseAVX=2", 17),
}
# Between them: flat and jagged arrays, fields, allocation, atomics, faults, masks, and a busy collector.
REPRESENTATIVE = ("MatMulRows", "NBodyObjects", "RayTracer", "AtomicHistogram", "FaultSideEffects",
                  "MemoryPartialWrites", "MemoryGcChurn")
# StrictMath is native code in JDK 17, and a GPU cannot call that.
CUDA_MAY_DECLINE = {("MathStrictBits", 17)}


def _run_case(context: Context, source: Path, jdk: Jdk, flags: Sequence[str] = (),
              env: Mapping[str, str] | None = None) -> harness.Output:
    classes = context.case_classes(source, jdk)
    preview = ["--enable-preview"] if harness.uses_preview(source, jdk.version) else []
    return harness.run_case(source.stem, classes, [*harness.module_flags(source), *preview, *flags], java=jdk.java,
                            env={**os.environ, **(env or {})})


def _compare(context: Context, source: Path, jdk: Jdk, flags: Sequence[str],
             env: Mapping[str, str] | None = None) -> None:
    expected = context.once((source, jdk), lambda: _run_case(context, source, jdk))
    actual = _run_case(context, source, jdk, flags, env)
    harness.compare(expected, actual)
    harness.require_quiet(expected, actual)


def _check(context: Context, source: Path, jdk: Jdk, device: str, flags: Sequence[str] = ()) -> None:
    need_device(device)
    context.need_flags(jdk, flags)
    report = context.new_folder() / "report.json"
    methods = {"offload": names} if (names := harness.header(source, "methods")) else {}
    _compare(context, source, jdk, [*flags, *context.agent(device=device, report=report, **methods)])
    sites = harness.read_report(report)
    require(sites, "the report has no site")
    excused = device == "auto" or (device == "cuda" and (source.stem, jdk.version) in CUDA_MAY_DECLINE)
    if harness.requires_offload(source) and not excused:
        harness.require_case_offload(source, sites, device)


def _variant_tests(context: Context, sources: Sequence[Path]) -> Iterator[Test]:
    for name, (flag, since) in VARIANTS.items():
        jdks = [jdk for jdk in context.jdks if jdk.version >= since]
        if not jdks:
            yield Test(f"on cpu, {name}", partial(context.need_flags, context.jdks[-1], [flag]))
        for jdk in jdks:
            for source in sources:
                yield Test(f"{source.stem} on cpu, {jdk}, {name}", partial(_check, context, source, jdk, "cpu", [flag]))


def tests(context: Context) -> Iterator[Test]:
    """Every case on every device, and a few under each variant of the JVM. In `auto`, the JDKs share the cases out."""
    for index, jdk in enumerate(context.jdks):
        for device in ("cpu", "auto", "cuda"):
            try:
                need_device(device)
            except Skip:
                yield Test(f"{len(CASES)} cases on {device}, {jdk}", partial(need_device, device))
                continue
            cases = CASES + [source for source in LATER_CASES if harness.suits(source, jdk.version)]
            for source in cases[index::len(context.jdks)] if device == "auto" else cases:
                yield Test(f"{source.stem} on {device}, {jdk}", partial(_check, context, source, jdk, device))
    by_name = {source.stem: source for source in CASES}
    yield from _variant_tests(context, [by_name[name] for name in REPRESENTATIVE])


def matrix_tests(context: Context) -> Iterator[Test]:
    """Every case under each variant of the JVM."""
    return _variant_tests(context, CASES)


def _on_full_gpu(context: Context, source: Path) -> list[Path]:
    """Checks that the JVM takes over, and gives the PTX files that were made on the way."""
    def launch() -> list[Path]:
        folder = context.new_folder()
        flags = context.agent(device="cuda", report=folder / "report.json", dump=folder)
        _compare(context, source, context.jdks[-1], flags, {"LD_LIBRARY_PATH": str(PROGRAMS / "full-gpu")})
        sites = harness.read_report(folder / "report.json")
        require(set(harness.launches(sites)) == {"jvm"}, f"launches: {harness.describe_launches(sites)}")
        require_match("out of memory", "; ".join(str(site.declined) for site in sites), "the report")
        modules = sorted(folder.glob("*.ptx"))
        require(modules, "no PTX was dumped")
        return modules

    return context.once(("ptx", source), launch)


def _skip_assembly() -> None:
    raise Skip("no ptxas")


def _check_ptx(context: Context, source: Path) -> None:
    for module in _on_full_gpu(context, source):
        if shutil.which("ptxas"):
            # Optimising takes most of its time, and finds no more errors.
            run(["ptxas", "--gpu-name=sm_90", "--opt-level=0", "--output-file", module.with_suffix(".cubin"), module])


def _check_unfused(context: Context) -> None:
    ptx = "".join(module.read_text() for module in _on_full_gpu(context, harness.CASES / "workloads/MatMulFlat.java"))
    require_match(r"\bmul\.rn\.f", ptx, "the PTX")
    # The assembler may fuse any product that names no rounding.
    fused = re.search(r"\b(fma\.|mad\.(rn\.)?f|mul\.f)\S*", ptx)
    require(not fused, f"the PTX has {fused and fused[0]}")


def ptx_tests(context: Context) -> Iterator[Test]:
    """The cuda device as far as it goes without a GPU."""
    jdk = context.jdks[-1]
    assembles = bool(shutil.which("ptxas"))
    if not assembles:
        yield Test("the PTX assembles", _skip_assembly)
    for source in CASES + [source for source in LATER_CASES if harness.suits(source, jdk.version)]:
        if harness.requires_offload(source) and (source.stem, jdk.version) not in CUDA_MAY_DECLINE:
            yield Test(f"{source.stem} survives a full GPU{', and its PTX assembles' if assembles else ''}",
                       partial(_check_ptx, context, source))
    yield Test("MatMulFlat has no fused multiply-add", partial(_check_unfused, context))
