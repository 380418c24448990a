"""What a program must never see under Bromo: stale data, forbidden orderings, deadlocks, or a lack of memory."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from suites.core import Context, Jdk, Skip, Test, need_device, require, require_equal, run
from suites.memory_limit import measure
from suites.methods import FIRST_JDK_WITH_FOREIGN_CALLS

SOURCES = harness.ROOT / "tests/safety"
COPYING = ("opencl", "cuda")
FIXED_HEAP = "-XX:+UseSerialGC -XX:+AlwaysPreTouch -Xms{0}m -Xmx{0}m"
# Beyond its budget, Bromo has its own code and classes, and the LLVM helper.
OVERHEAD = 150 << 20


@dataclass(frozen=True)
class Program:
    """A class of tests/safety, perhaps followed by some of its variants. It must print what the plain JVM does."""

    name: str
    devices: tuple[str, ...]
    flags: str = ""
    jdk: int = -1  # an index among the JDKs, oldest first
    since: int = 17
    prints: bool = False  # otherwise it judges itself, and the plain JVM runs only to check a failure
    offloads: bool = True  # on a named device; in `auto`, only if that is the only one


PROGRAMS = [
    Program("StaleState", ("cpu", *COPYING), "-Dbromo.offload=StaleState::offloaded", prints=True),
    Program("MemoryModel", ("cpu", *COPYING)),
    # In a small heap on JDK 17, `cpu` works on copies too.
    Program("MemoryModel", ("cpu",), "-Xmx400m", jdk=0),
    Program("JvmStreams", ("auto", "cpu", "cuda")),
    Program("JvmStreams", ("auto",), jdk=0, offloads=False),
    Program("VirtualThreads", ("auto", "cpu"), "-Djdk.virtualThreadScheduler.maxPoolSize=1 -Dseconds=20", since=21,
            offloads=False),
    Program("LongFirstStream", ("auto",), "-XX:ActiveProcessorCount=2"),
    Program("SmallHeap", ("auto", "cpu"), "-Xmx96m -XX:+UseG1GC -XX:+ExitOnOutOfMemoryError -XX:ActiveProcessorCount=4",
            jdk=0, offloads=False),
    Program("DroppedObjects", ("auto",), "-Xmx96m -XX:+UseG1GC -XX:+ExitOnOutOfMemoryError", offloads=False),
    Program("NativeMemory idleMemoryIsReturned", ("cpu", "opencl"), FIXED_HEAP.format(500), jdk=0),
    Program("ManySites compilationsShareAFewThreads", ("auto",), "-XX:ActiveProcessorCount=2"),
    Program("ManySites anUnloadedLoaderLeavesLittle", ("auto",),
            FIXED_HEAP.format(32) + " -XX:TieredStopAtLevel=1", offloads=False),
    Program("Pins", ("cpu",), "-Xmx600m -XX:MaxDirectMemorySize=32m -XX:+UseG1GC", jdk=0),
    Program("Pins systemGcCollects aCountedLoopThatGrowsStallsNobody", ("cpu",), "-Xmx600m -XX:+UseParallelGC"),
    Program("Loaders", ("cpu",), "-Dbromo.offload=Loaders$MethodPlugin::offloaded -Dseconds=30", jdk=0, offloads=False),
    # JDK 17 throws the error late, perhaps in the pool's own code, and the stream then never ends.
    Program("TruncatedFiles", ("cpu", *COPYING), since=21),
]
# By variant of NativeMemory: its heap in MB.
HUNGRY = {"manyThreadsReadOneTable": 512, "eachItemMakesALargeArray": 256, "eachItemGrowsListsOfObjects": 256,
          "aFlatMapExpandsAThousandfold": 256, "everyKeyIsDistinct": 256}
# These fill the heap with garbage. How far G1 grows it then differs from run to run, so it is touched at the start.
CHURNING = {"aFlatMapExpandsAThousandfold", "everyKeyIsDistinct"}


def _command(context: Context, jdk: Jdk, flags: list[str], name: str) -> list[str | Path]:
    classes = context.classes(harness.CASES / "Check.java", *sorted(SOURCES.glob("*.java")))
    return [jdk.java, f"-XX:ErrorFile={harness.ROOT}/build/hs_err_%p.log", "-Xlog:disable", *flags, "-cp", classes,
            "Variants", *name.split()]


def _check(context: Context, program: Program, device: str) -> None:
    need_device(device)
    jdk, report = context.jdks[program.jdk], context.new_folder() / "report.json"
    if jdk.version < program.since:
        raise Skip(f"it needs JDK {program.since}")

    def start(agent: list[str]) -> str:
        command = _command(context, jdk, [*program.flags.split(), *agent], program.name)
        return run(command, timeout=400, env=context.cache_env).stdout

    def plain() -> str:
        try:
            return start([])
        except harness.Failure as failure:
            raise harness.Failure(f"the test is at fault, since the plain JVM fails: {failure}") from None

    offloads = program.offloads and (device != "auto" or len(program.devices) == 1)
    try:
        # A report keeps a record of every site, so it is asked for only where it is read.
        printed = start(context.agent(device=device, **({"report": report} if offloads else {})))
    except harness.Failure:
        context.once(program, plain)
        raise
    if program.prints:
        harness.compare(harness.parse_output(context.once(program, plain)), harness.parse_output(printed))
    if offloads:
        require(any(site.items > site.handed_back for site in harness.read_report(report)), "nothing ran on a device")


def _check_closed_arenas(context: Context, device: str) -> None:
    need_device(device)
    jdk, report = context.jdks[-1], context.new_folder() / "report.json"
    if jdk.version < FIRST_JDK_WITH_FOREIGN_CALLS:
        raise Skip("the foreign memory API needs a later JDK")
    run([jdk.java, f"-XX:ErrorFile={harness.ROOT}/build/hs_err_%p.log", *context.agent(device=device, report=report),
         SOURCES / "foreign/ClosedArenas.java"], env=context.cache_env)
    require(device in harness.launches(harness.read_report(report)), "nothing ran on a device")


def _check_memory(context: Context, variant: str, device: str, is_limited: bool) -> None:
    heap = HUNGRY[variant]
    flags = [f"-Xmx{heap}m", "-XX:+UseG1GC", "-XX:ActiveProcessorCount=2"]
    if variant in CHURNING:
        flags += [f"-Xms{heap}m", "-XX:+AlwaysPreTouch"]
    command = partial(_command, context, context.jdks[0], name=f"NativeMemory {variant}")
    expected, plain_peak = context.once(variant, lambda: measure(command(flags), context.new_folder()))
    folder = context.new_folder()
    limit = plain_peak * 5 // 4 if is_limited else None
    # An empty cache makes the LLVM helper run.
    agent = context.agent(device=device, cache=folder / "cache", report=folder / "report.json")
    printed, peak = measure(command([*flags, *agent]), folder, limit)
    require_equal(printed, expected, "the output")
    most = plain_peak + (heap << 19) + OVERHEAD
    require(peak <= most, f"held {peak >> 20} MB, and the plain JVM {plain_peak >> 20} MB")
    budget = json.loads((folder / "report.json").read_text()).get("memory", {}).get("budget")
    require(budget and budget <= (limit // 5 if limit else heap << 19), f"the budget is {budget}")


def tests(context: Context) -> Iterator[Test]:
    """Each program on its devices, and the hungry ones with and without a memory limit."""
    for program in PROGRAMS:
        for device in program.devices:
            yield Test(f"{program.name} on {device}, {context.jdks[program.jdk]}",
                       partial(_check, context, program, device))
    for device in ("cpu", *COPYING):
        yield Test(f"ClosedArenas on {device}", partial(_check_closed_arenas, context, device))
    for variant in HUNGRY:
        yield Test(f"NativeMemory {variant} on auto, with a quarter more memory than the JVM needs",
                   partial(_check_memory, context, variant, "auto", True))
        yield Test(f"NativeMemory {variant} on cpu, within the budget",
                   partial(_check_memory, context, variant, "cpu", False))
