"""Data that stays on a device because its pages have not been written."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from suites.core import Context, Jdk, Skip, Test, need_device, require, require_equal, require_match, run

FOLDER = harness.ROOT / "tests/tracking"
COMMAND = harness.ROOT / "build/bromo"
DECODER = harness.ROOT / "examples/decoder/Decoder.java"
DATA_BYTES = 4 << 20
# With the first JDK that has each.
HEAPS = {"-XX:+UseG1GC": 17, "-XX:+UseSerialGC": 17, "-XX:+UseParallelGC": 17, "-XX:-UseCompressedOops": 17,
         "-XX:ObjectAlignmentInBytes=16": 17, "-XX:HeapBaseMinAddress=40g": 17, "-XX:+UseCompactObjectHeaders": 25}


@dataclass(frozen=True)
class Outcome:
    """Of a run whose results were the JVM's."""

    bytes_up: int
    log: str
    untracked_because: str | None


def _need_tracking(context: Context, outside_heap: bool = False) -> None:
    if "cannot track writes" in context.once("devices", lambda: run([COMMAND, "devices"]).stdout):
        raise Skip("this kernel cannot track writes")
    if outside_heap and tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 11):
        raise Skip("this kernel cannot describe its mappings")


def _run(context: Context, source: Path, device: str, jdk: Jdk, flags: Sequence[str], reps: int = 1) -> Outcome:
    need_device(device)
    classes, folder = context.classes(harness.CASES / "Check.java", source), context.new_folder()
    program = [flag for flag in flags if not flag.startswith(("-XX", "-Dbromo"))]
    expected = context.once((source, *program, reps),
                            lambda: harness.run_case(source.stem, classes, program, reps=reps))
    agent = context.agent(device=device, report=folder / "report", log=folder / "log")
    harness.compare(expected, harness.run_case(source.stem, classes, [*flags, *agent], java=jdk.java, reps=reps))
    harness.require_offload(harness.read_report(folder / "report"), device, timed=True)
    report = json.loads((folder / "report").read_text())
    return Outcome(sum(site["bytes_up"] for site in report["sites"]), (folder / "log").read_text(),
                   report.get("untracked_because"))


def _variant(context: Context, name: str, device: str = "opencl", jdk: Jdk | None = None, *flags: str) -> Outcome:
    return _run(context, FOLDER / "Tracked.java", device, jdk or context.jdks[-1], [f"-Dvariant={name}", *flags])


def _goes_up_seldom(context: Context, name: str, device: str, jdk: Jdk, *flags: str) -> None:
    _need_tracking(context, outside_heap=not name.startswith(("array", "rows")))
    copies = _variant(context, name, device, jdk, *flags).bytes_up / DATA_BYTES
    require(copies < 12, f"40 launches copied the data {copies:.1f} times")


def _iterates(context: Context, source: Path, device: str) -> None:
    _need_tracking(context, outside_heap=True)
    tracked, copied = (_run(context, source, device, context.jdks[-1], [f"-Dbromo.tracking={on}"], reps=8).bytes_up
                       for on in ("true", "false"))
    require(tracked < copied / 4, f"{tracked} bytes went up, and {copied} without tracking")


def a_rewritten_array_is_soon_left_alone(context: Context) -> None:
    _need_tracking(context)
    log = _variant(context, "arrayIsRewritten").log
    require_match("much of an array is written", log, "the log")
    require(log.count("an array now stays") <= 2, f"it was tracked {log.count('an array now stays')} times")


def dropped_objects_are_collected(context: Context) -> None:
    _need_tracking(context)
    require_match("(?s)an array now stays.*objects now stay", _variant(context, "objectsAreDropped").log, "the log")


def the_report_names_a_collector_that_cannot_be_tracked(context: Context) -> None:
    _need_tracking(context)
    for name in ("arrayChangesALittle", "rowsChangeALittle"):
        outcome = _variant(context, name, "opencl", context.jdks[0], "-XX:+UseZGC")
        require_match("G1, Parallel or Serial", outcome.untracked_because, "the reason")


def the_commands_say_how_to_allow_it(context: Context) -> None:
    forbid = FOLDER / "forbid.py"
    require_match("cannot track writes.*seccomp", run([forbid, COMMAND, "devices"]).stdout, "bromo devices")
    classes = context.classes(harness.CASES / "Check.java", FOLDER / "Tracked.java")
    program: list[str | Path] = ["-Dvariant=rowsChangeALittle", "-cp", classes, "Tracked"]
    done = run([forbid, COMMAND, "explain", "-Dbromo.device=cpu", *program], env=context.cache_env)
    require_equal(done.stdout, run([context.jdks[0].java, *program]).stdout, "the results")
    require_match("cannot track writes.*seccomp", done.stderr, "bromo explain")


def the_decoder_example_gives_the_same_tokens(context: Context) -> None:
    report = context.new_folder() / "report"
    plain: list[str] = []
    texts = [run([context.jdks[-1].java, *flags, "-cp", context.classes(DECODER), "Decoder", "128", "2", "6"]).stdout
             for flags in (plain, context.agent(device="opencl", report=report))]
    require_match("^tokens: ", texts[0], "the output")
    require_equal(texts[1].partition("\n")[0], texts[0].partition("\n")[0], "the tokens")
    harness.require_offload(harness.read_report(report), "opencl", timed=True)


def tests(context: Context) -> Iterator[Test]:
    """The results are always compared with the JVM's."""
    newest = context.jdks[-1]
    for name in ("arrayChangesALittle", "rowsChangeALittle"):
        for index, (flag, since) in enumerate(HEAPS.items()):
            jdk = context.jdks[index % len(context.jdks)] if since == 17 else newest
            if jdk.version >= since:
                yield Test(f"{name}, {jdk}, {flag}", partial(_goes_up_seldom, context, name, "opencl", jdk, flag))
    for index, flag in enumerate(list(HEAPS)[:3]):
        for device in ("cpu", "opencl"):
            jdk = context.jdks[index % len(context.jdks)]
            yield Test(f"threadsAndCollections on {device}, {jdk}, {flag}",
                       partial(_variant, context, "threadsAndCollections", device, jdk, flag, "-XX:MaxNewSize=8m",
                               "-Dbromo.tracking=eager"))
    yield Test("rowsChangeALittle on cpu", partial(_goes_up_seldom, context, "rowsChangeALittle", "cpu", newest))
    for device in ("opencl", "cuda"):
        for name in ("directBufferChangesALittle", "directBufferIsReadInAQuietLoop", "fileIsWrittenOnce"):
            yield Test(f"{name} on {device}", partial(_goes_up_seldom, context, name, device, newest))
        for source in harness.sources("iterative"):
            yield Test(f"{source.stem} on {device} copies its constant data seldom",
                       partial(_iterates, context, source, device))
    for test in (a_rewritten_array_is_soon_left_alone, dropped_objects_are_collected,
                 the_report_names_a_collector_that_cannot_be_tracked, the_commands_say_how_to_allow_it,
                 the_decoder_example_gives_the_same_tokens):
        yield Test(test.__name__.replace("_", " "), partial(test, context))
