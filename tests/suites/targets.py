"""The opencl and hsail devices, on PoCL and on GCC's BRIG front end. A machine without those fails these tests."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import harness
from suites.core import Context, Done, Test, require, require_equal, require_match, run

SOURCES = harness.ROOT / "tests/targets"
CASES = {source.stem: source for source in harness.sources("workloads", "semantics", "library", "methods")}
CASES["VectorQuantized"] = harness.CASES / "vectors/VectorQuantized.java"
# PoCL takes half a second for each kernel. Between them: faults, sub-word and float atomics, scratch memory, tiles,
# recursion, allocation, arrays that stay on the device, and the Vector API.
ON_POCL = ("FaultSideEffects", "FloatEvaluationOrder", "MemoryPartialWrites", "MatMulRows", "Levenshtein",
           "RecursiveRays", "HeatJacobi", "VectorQuantized")
# StrictMath is native code in JDK 17.
MAY_DECLINE = {("MathStrictBits", 17)}
FEATURES = ("ints", "floats", "division", "doubles", "atomics")


def check_case(context: Context, name: str, device: str, size: str, env: Mapping[str, str] | None = None,
               **properties: str | Path) -> list[harness.Site]:
    """Gives the report of a case that matches the plain JVM."""
    source, jdk, report = CASES[name], context.jdks[-1], context.new_folder() / "report.json"
    launch = partial(harness.run_case, name, context.case_classes(source, jdk), java=jdk.java, size=size,
                     env={**os.environ, **context.cache_env, **(env or {})})
    methods = {"offload": names} if (names := harness.header(source, "methods")) else {}
    modules = harness.module_flags(source)
    expected = launch(modules)
    actual = launch([*modules, *context.agent(device=device, report=report, **methods, **properties)])
    harness.compare(expected, actual)
    harness.require_quiet(expected, actual)
    sites = harness.read_report(report)
    if harness.requires_offload(source) and (name, jdk.version) not in MAY_DECLINE and "shuffle" not in properties:
        harness.require_case_offload(source, sites, device.partition(":")[0])
    return sites


def _fuzz(context: Context, device: str, count: int) -> Test:
    command = [sys.executable, str(harness.ROOT / "tests/fuzz/fuzz.py"), f"--jar={harness.JAR}", f"--device={device}",
               f"--count={count}", "--no-shrink"]
    return Test(f"{count} generated programs on {device}",
                partial(run, command, timeout=600 + 2 * count, env=context.cache_env))


def compiled(context: Context, sources: Path) -> Path:
    """The programs of a folder, compiled against Bromo's jar."""
    def compile_them() -> Path:
        folder = context.new_folder()
        harness.compile_java(sorted(sources.glob("*.java")), folder, ["-cp", str(harness.JAR)])
        return folder

    return context.once((__name__, sources), compile_them)


def classes(context: Context) -> Path:
    """The programs of tests/targets, compiled."""
    return compiled(context, SOURCES)


def _java(context: Context, flags: Sequence[str], *program: str | Path, env: Mapping[str, str] | None = None,
          status: int = 0, class_path: Path | None = None) -> Done:
    return run([context.jdks[-1].java, *flags, "-cp", f"{class_path or classes(context)}:{harness.JAR}", *program],
               env={**context.cache_env, **(env or {})}, status=status)


def disguise(context: Context, words: str) -> dict[str, str]:
    """An environment in which PoCL's device differs as tests/targets/disguise.c and failures.c describe."""
    def build() -> Path:
        layer = context.new_folder() / "disguise.so"
        run(["clang-19", "-shared", "-fPIC", "-o", layer, SOURCES / "disguise.c", SOURCES / "failures.c"])
        return layer

    return {"OPENCL_LAYERS": str(context.once("disguise", build)), "DISGUISE": words,
            "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}


def _sites(context: Context, device: str, *program: str, env: Mapping[str, str] | None = None,
           flags: Sequence[str] = (), class_path: Path | None = None, **properties: Path) -> list[harness.Site]:
    """Runs a program, which must print what it does on the plain JVM."""
    report = context.new_folder() / "report.json"
    expected = context.once(program, lambda: _java(context, [], *program, class_path=class_path).stdout)
    done = _java(context, [*flags, *context.agent(device=device, report=report, **properties)], *program, env=env,
                 class_path=class_path)
    require_equal(done.stdout + done.stderr, expected, "the output")
    return harness.read_report(report)


def _declines_only(context: Context, words: str, reason: str, *declined: str) -> None:
    sites = _sites(context, "opencl", "Features", *FEATURES, env=disguise(context, words))
    require_equal([name for name, site in zip(FEATURES, sites) if not site.runs.get("opencl")], list(declined),
                  "the streams that stayed on the JVM")
    for site in sites:
        if not site.runs.get("opencl"):
            require_match(reason, site.declined, "the report")


def _moves_memory(context: Context, words: str) -> None:
    sites = _sites(context, "opencl", "Features", "ints", env=disguise(context, words))
    harness.require_offload(sites, "opencl", True)


def _refuses(context: Context, device: str, pattern: str, env: Mapping[str, str] | None = None) -> None:
    done = _java(context, context.agent(device=device), "Features", "ints", env=env, status=1)
    require_match(rf"\Abromo: bromo.device is {device.partition(':')[0]}, but {pattern}.*\n\Z",
                  done.stdout + done.stderr, "the output")


def says_what_to_install(context: Context) -> None:
    empty = context.new_folder()
    _refuses(context, "hsail", ".* install hsail-tools and gccbrig-11", {"PATH": str(empty)})
    _refuses(context, "opencl", "OpenCL has no device: install", {"OCL_ICD_VENDORS": str(empty)})
    _refuses(context, "opencl", ".* has no shared virtual memory: install", disguise(context, "no-svm"))
    (empty / "libOpenCL.so.1").touch()
    _refuses(context, "opencl", "the OpenCL loader is missing: install", {"LD_LIBRARY_PATH": str(empty)})


def chooses_by_number_or_name(context: Context) -> None:
    for choice in ("0", "portable"):
        sites = _sites(context, f"opencl:{choice}", "Features", "ints", env=disguise(context, ""))
        harness.require_offload(sites, "opencl", True)
    _refuses(context, "opencl:1", "no OpenCL device matches '1'", disguise(context, ""))


def auto_takes_only_gpus_that_cuda_cannot(context: Context) -> None:
    for words, outcome in (("gpu", "compiled for opencl"), ("", "better served by cpu"),
                           ("gpu nvidia", "better served by cuda")):
        log = context.new_folder() / "log"
        _java(context, context.agent(log=log), "Hot", log, outcome, env=disguise(context, words))
        require("hsail" not in log.read_text(), "auto tried hsail")


def opencl_leaves_the_signal_handlers_alone(context: Context) -> None:
    # The JVM says so if they change.
    _sites(context, "opencl", "Features", "ints", "pause", flags=["-Xcheck:jni"], env={"POCL_KERNEL_CACHE": "0"})


def hsail_spills_when_registers_run_out(context: Context) -> None:
    def method(name: str, count: int, definition: str, use: str) -> str:
        """All its variables are live in its loop."""
        definitions, uses = ("\n".join(line.format(k) for k in range(count)) for line in (definition, use))
        return f"""static long {name}(long i) {{ {definitions}
            long sum = 0; for (int turn = 0; turn < i % 3; turn++) {{ {uses} }} return sum; }}"""

    folder = context.new_folder()
    (folder / "Crowded.java").write_text(f"""class Crowded {{
        {method("longs", 1100, "long x{0} = i * {0};", "sum = sum * 3 + x{0};")}
        {method("flags", 150, "boolean b{0} = i > {0};", "sum = b{0} ? sum + 1 : sum * 3;")}
        public static void main(String[] args) {{
            System.out.println(java.util.stream.LongStream.range(0, 200).parallel().map(Crowded::longs).sum());
            System.out.println(java.util.stream.LongStream.range(0, 200).parallel().map(Crowded::flags).sum());
        }}
    }}""")
    harness.compile_java([folder / "Crowded.java"], folder)
    harness.require_offload(_sites(context, "hsail", "Crowded", class_path=folder, dump=folder), "hsail", True)
    code = "".join(path.read_text() for path in folder.glob("*.hsail"))
    require_match(r"st_spill_u64 \$d", code, "the HSAIL")
    require_match(r"cvt_u32_b1 \$s3, \$c\d+;\s+st_spill_u32", code, "the HSAIL")


def opencl_takes_more_arguments_than_fit_its_parameters(context: Context) -> None:
    folder = context.new_folder()
    types = ["int", "long", "float", "double"] * 60
    (folder / "Wide.java").write_text(f"""class Wide {{
        {" ".join(f"static {name} x{k} = {k};" for k, name in enumerate(types))}
        public static void main(String[] args) {{
            System.out.println(java.util.stream.LongStream.range(0, 200).parallel()
                .map(i -> {" ^ ".join(f"(long) (i * x{k})" for k in range(len(types)))}).sum());
        }}
    }}""")
    harness.compile_java([folder / "Wide.java"], folder)
    harness.require_offload(_sites(context, "opencl", "Wide", class_path=folder, dump=folder), "opencl", True)
    require_match("long table", next(folder.glob("*.cl")).read_text(), "the OpenCL C")


def opencl_shares_long_sums_on_a_gpu(context: Context) -> None:
    folder = context.new_folder()
    sites = _sites(context, "opencl", "Teams", env=disguise(context, "gpu"), dump=folder)
    harness.require_offload(sites, "opencl", timed=False)
    shared = [path for path in folder.glob("*.cl") if "barrier" in path.read_text()]
    require(len(shared) >= 3, f"only {len(shared)} kernels have teams")


def _count_grouped_kernels(context: Context, env: Mapping[str, str] | None = None, **properties: str) -> int:
    folder = context.new_folder()
    check_case(context, "ReduceInGroups", "opencl", "small", env, dump=folder, **properties)
    return sum("each item is a group of 256" in path.read_text() for path in folder.glob("*.ir"))


def reductions_finish_in_groups(context: Context) -> None:
    grouped = _count_grouped_kernels(context, disguise(context, "discrete"))
    require(grouped >= 5, f"only {grouped} kernels have groups")


def shuffled_reductions_have_groups_in_shared_memory(context: Context) -> None:
    # How many depends on the draws, which leave some launches to the JVM.
    require(_count_grouped_kernels(context, shuffle="1") > 0, "no kernel has groups")


def _runs_on(context: Context, device: str, *program: str, class_path: Path | None = None) -> None:
    """Runs a program that checks itself."""
    report = context.new_folder() / "report.json"
    done = _java(context, context.agent(device=device, report=report), *program, class_path=class_path)
    require_equal(done.stdout, "matches plain Java\n", "the output")
    require(harness.launches(harness.read_report(report)).keys() == {device}, f"not all of it ran on {device}")


def _run_example(context: Context, source: Path, device: str) -> None:
    _runs_on(context, device, source.stem, class_path=compiled(context, source.parent))


def _load_own_code(context: Context, device: str) -> None:
    files = [SOURCES / f"scale.{'cl' if device == 'opencl' else 'hsail'}"]
    if device == "hsail":
        files.append(context.new_folder() / "scale.brig")
        run(["HSAILasm", files[0], "-o", files[1]])
    for file in files:
        _java(context, [harness.NATIVE_ACCESS], "OwnCode", device, file)


CHECKS: list[Callable[[Context], None]] = [
    says_what_to_install, chooses_by_number_or_name, auto_takes_only_gpus_that_cuda_cannot,
    opencl_leaves_the_signal_handlers_alone, opencl_takes_more_arguments_than_fit_its_parameters,
    opencl_shares_long_sums_on_a_gpu, reductions_finish_in_groups, shuffled_reductions_have_groups_in_shared_memory,
    hsail_spills_when_registers_run_out]


def tests(context: Context) -> Iterator[Test]:
    """What fits in a few minutes."""
    yield _fuzz(context, "hsail", 60)
    yield _fuzz(context, "opencl", 12)
    for check in CHECKS:
        yield Test(check.__name__.replace("_", " "), partial(check, context))
    for words, reason, *declined in (("no-doubles", "double precision", "doubles"),
                                     ("no-denormals", "denormal", "floats", "division"),
                                     ("inexact", "exact float division", "division"),
                                     ("no-long-atomics", "64-bit atomics", "atomics"),
                                     ("full", "out of memory", *FEATURES), ("broken", "OpenCL error -59", *FEATURES)):
        yield Test(f"an OpenCL device that is {words} declines {', '.join(declined)}",
                   partial(_declines_only, context, words, reason, *declined))
    for words in ("uncopied", "coarse uncopied", "discrete"):
        yield Test(f"OpenCL memory that is {words}", partial(_moves_memory, context, words))
    for device in ("opencl", "hsail"):
        yield Test(f"faults beside barriers on {device}", partial(_runs_on, context, device, "FaultingGroups"))
        yield Test(f"the user's own code on {device}", partial(_load_own_code, context, device))
        for source in sorted((harness.ROOT / "examples/kernels").glob("*.java")):
            yield Test(f"the example {source.stem} on {device}", partial(_run_example, context, source, device))
    for name in ON_POCL:
        yield Test(f"{name} on opencl", partial(check_case, context, name, "opencl", "small"))
    for name in CASES:
        yield Test(f"{name} on hsail", partial(check_case, context, name, "hsail", "tiny"))


def long_tests(context: Context) -> Iterator[Test]:
    """Every case and 2,000 generated programs on each device."""
    for device in ("opencl", "hsail"):
        yield _fuzz(context, device, 2000)
        for name in CASES:
            yield Test(f"{name} on {device}", partial(check_case, context, name, device, "small"))
