"""Offloaded methods: their results, how they are chosen, what the report says of them, and graph producers."""

import json
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from suites.core import Context, Done, Jdk, Skip, Test, need_device, require, require_equal, require_match, run

sys.path.append(str(harness.ROOT / "bench/polybench"))

import polybench  # noqa: E402

SOURCES = harness.ROOT / "tests/methods"
EXAMPLES = harness.ROOT / "examples/producers"
FUZZED_NESTS = 120
FIRST_JDK_WITH_FOREIGN_CALLS = 22
# By case, the only loops that may stay sequential.
ORDERED_LOOPS: dict[str, Sequence[str]] = {
    "SequentialButterflies": ("for (int span = 1; span < data.length; span *= 2) {",
                              "for (int length = data.length; length >= 2; length >>= 1) {",
                              "for (int length = 2; length <= data.length; length <<= 1) {",
                              "for (int level = 0, span = 1; level < levels; level++, span *= 2) {",
                              "for (int turn = 0; turn < span; turn++) {",
                              "for (int level = 1; level <= levels; level++) {"),
    "SequentialObjects": (),
    "SequentialPicks": (),
    "SequentialPivots": ("for (int step = 0; step < n; step++) {",),
    "SequentialSetup": ("for (int step = 0; step < steps; step++) {",),
    "SequentialWorkspace": (),
}
ANNOTATED = "501340.0\n"


def _check_case(context: Context, source: Path, jdk: Jdk, device: str, flags: Sequence[str] = ()) -> None:
    need_device(device)
    classes = context.classes(harness.CASES / "Check.java", *harness.sources("methods"))
    expected = context.once((source, jdk), lambda: harness.run_case(source.stem, classes, java=jdk.java))
    report = context.new_folder() / "report.json"
    agent = context.agent(device=device, report=report, offload=harness.header(source, "methods") or "")
    actual = harness.run_case(source.stem, classes, [*flags, *agent], java=jdk.java)
    harness.compare(expected, actual)
    harness.require_quiet(expected, actual)
    sites = harness.read_report(report)
    if device != "auto" and harness.requires_offload(source):
        harness.require_case_offload(source, sites, device)
    require(device == "auto" or device in harness.launches(sites), f"nothing ran on {device}")


def _check_parallel(context: Context, case: str, ordered: Sequence[str]) -> None:
    """A method whose inner loops alone are parallel offloads too, so this reads the notes on the others."""
    source, report = harness.CASES / f"methods/{case}.java", context.new_folder() / "report.json"
    classes = context.classes(harness.CASES / "Check.java", *harness.sources("methods"))
    agent = context.agent(device="cpu", report=report, offload=harness.header(source, "methods") or "")
    harness.run_case(case, classes, agent, java=context.jdks[0].java)
    notes = "\n".join(note for site in json.loads(report.read_text())["sites"] for note in site.get("sequential") or [])
    lines = source.read_text().splitlines()
    found = {lines[int(line) - 1].strip() for line in re.findall(rf"\({case}.java:(\d+)\) stays sequential", notes)}
    require_equal(sorted(found), sorted(ordered), "the sequential loops")


def _check_polybench(context: Context, name: str, device: str) -> None:
    need_device(device)
    classes = context.classes(harness.CASES / "Check.java", *polybench.SOURCES)
    report, java = context.new_folder() / "report.json", context.jdks[-1].java
    actual = polybench.run(name, classes, context.agent(device=device, report=report), "small", java=java)
    polybench.judge(name, device, polybench.run(name, classes, [], "small", java=java), actual, report)


@dataclass(frozen=True)
class Jvm:
    """Runs the programs of tests/methods on one JDK, for one test."""

    context: Context
    jdk: Jdk
    folder: Path

    def classes(self) -> Path:
        """Where the programs are."""
        def compile_them() -> Path:
            folder = self.context.new_folder()
            harness.compile_java(SOURCES.rglob("*.java"), folder, ["-cp", str(harness.JAR)])
            return folder

        return self.context.once(SOURCES, compile_them)

    def plain(self, program: str) -> str:
        """What a program prints without the agent."""
        return run([self.jdk.java, "-cp", f"{self.classes()}:{harness.JAR}", program]).stdout

    def start(self, program: str | Path, flags: Sequence[str] = (), status: int = 0, device: str = "cpu",
              **properties: str) -> Done:
        """Runs a program under the agent."""
        agent = self.context.agent(device=device, report=self.folder / "report.json", **properties)
        return run([self.jdk.java, *flags, *agent, "-cp", f"{self.classes()}:{harness.JAR}", program], status=status)

    def site(self, program: str, method: str) -> harness.Site:
        """The only site of the method whose declaration has this text."""
        found = [site for site in self.sites() if site.source == f"{program}.java:{_line(program, method) + 1}"]
        require(len(found) == 1, f"{method} should have one site among {self.sites()}")
        return found[0]

    def sites(self) -> list[harness.Site]:
        """The report of the last run."""
        return harness.read_report(self.folder / "report.json")


def _line(program: str, text: str) -> int:
    lines = (SOURCES / f"{program}.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def the_annotation_chooses_static_and_instance_overloads(jvm: Jvm) -> None:
    done = jvm.start("Annotated")
    require_equal(done.stdout + done.stderr, ANNOTATED, "the output")
    require_equal([site.runs for site in jvm.sites()], [{"cpu": 1}] * 2, "the runs")


def understands_each_way_to_write_a_name(jvm: Jvm) -> None:
    for names in (" Annotated$Inner::fill , Annotated.Inner#descend,",
                  "Annotated.Inner.fill,Annotated$Inner :: descend"):
        done = jvm.start("Annotated", offload=names)
        require_equal(done.stdout + done.stderr, ANNOTATED, "the output")
        require_equal([site.runs for site in jvm.sites()], [{"cpu": 1}] * 4, f"the runs for '{names}'")


def reports_names_that_match_nothing(jvm: Jvm) -> None:
    done = jvm.start("Annotated", offload="Annotated.Inner::acumulate, app.Anotated::total, java.util.HashMap::put")
    require_equal(done.stdout, ANNOTATED, "standard output")
    for pattern in (r"acumulate, but Annotated\$Inner declares no .* the nearest are Annotated\$Inner::accumulate, ",
                    "app.Anotated::total, but no class app.Anotated was loaded; the nearest are Annotated::total, ",
                    "HashMap::put, but Bromo itself runs on java.util.HashMap"):
        require_match(f"(?m)^bromo: bromo.offload has .*{pattern}", done.stderr, "standard error")
        require(any(re.search(pattern, site.declined or "") for site in jvm.sites()), f"the report lacks {pattern}")


def takes_a_nested_class_or_a_package(jvm: Jvm) -> None:
    require_equal(jvm.start("Annotated", offload="Annotated.Inner").stderr, "", "standard error")
    require_equal(jvm.site("Annotated", "void fill").runs, {"cpu": 1}, "the runs")
    require_equal(jvm.start("shapes.Areas", offload="shapes.*").stderr, "", "standard error")
    require_equal([site.runs for site in jvm.sites()], [{"cpu": 1}], "the runs")


def reports_names_that_were_never_called(jvm: Jvm) -> None:
    done = jvm.start("shapes.Areas", offload="shapes.Areas::cubes shape.* shapes.Area")
    require_match(r"\Abromo: .* shapes.Areas::cubes, but the JVM never called .*\n"
                  r"bromo: .* no class of shape was loaded; the nearest is shapes\.\*\n"
                  r"bromo: .* no class shapes.Area was loaded; the nearest \w+ shapes.Areas\b.*\n\Z",
                  done.stderr, "standard error")


def refuses_a_malformed_list(jvm: Jvm) -> None:
    for names in ("Annotated::", "A::b;C::d", "Annotated::total(int[])", "Annotated::to*"):
        done = jvm.start("Annotated", status=1, offload=names)
        require_match(r"\Abromo: bromo.offload has .*, but takes .*\n\Z", done.stdout + done.stderr, "the output")


def the_report_names_the_accesses_of_a_dependence(jvm: Jvm) -> None:
    require_equal(jvm.start("Annotated", offload="Annotated.Inner::*").stdout, ANNOTATED, "standard output")
    write = _line("Annotated", "values[i - 1] + 1") - 1
    require_match(rf"the write to argument 1 at Annotated.java:{write} .* the read of argument 1 at Annotated.java:\d+",
                  jvm.site("Annotated", "void accumulate").declined, "the reason")
    require_match("floating sum, whose order matters", jvm.site("Annotated", "double ordered").declined, "the reason")
    require_match("it calls java.io.PrintStream.print", jvm.site("Annotated", "void chatty").declined, "the reason")
    partly = jvm.site("Annotated", "void descend")
    require_equal((partly.runs, partly.declined), ({"cpu": 1}, None), "descend")
    notes = next(site["sequential"] for site in json.loads((jvm.folder / "report.json").read_text())["sites"]
                 if site["source"] == partly.source)
    require_equal(len(notes), 1, f"the number of {notes}")
    require_match("the write to a row of argument 1 .* the read of a row of argument 1", notes[0], "the note")


def only_relaxed_arithmetic_reorders_a_sum(jvm: Jvm) -> None:
    done = jvm.start("Annotated", offload="Annotated.Inner::ordered", relaxed="true")
    require_equal(done.stdout, ANNOTATED, "standard output")
    require_equal(jvm.site("Annotated", "double ordered").runs, {"cpu": 1}, "the runs")


def takes_classes_that_another_agent_loads_first_and_retransforms(jvm: Jvm) -> None:
    early = jvm.folder / "early.jar"
    with zipfile.ZipFile(early, "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: EarlyAgent\nCan-Retransform-Classes: true\n")
    done = jvm.start("EarlyAgent", [f"-javaagent:{early}"], offload="Annotated.Inner::fill")
    require_equal(done.stdout + done.stderr, ANNOTATED * 2, "the output")
    require_equal([site.runs for site in jvm.sites()], [{"cpu": 2}] * 3, "the runs")


def producers_come_first_and_register_once(jvm: Jvm) -> None:
    done = jvm.start("Producers", offload="java.lang.Math::hypot")
    require_match(r"\Agraph producers are registered once.*\n\Z", done.stdout + done.stderr, "the output")
    for method in ("short launched", "int elsewhere"):
        require_equal(jvm.site("Producers", method).runs, {"cpu": 1}, f"the runs of {method}")
    require_match("producer fails .* types .* differ", jvm.site("Producers", "int mistyped").declined, "the reason")


def a_long_call_lets_the_collector_run(jvm: Jvm) -> None:
    done = jvm.start("Collected", ["-Xmx1g", "-Xmn16m"])
    require_equal(done.stdout + done.stderr, jvm.plain("Collected"), "the output")
    require_equal(jvm.site("Collected", "long count").runs, {"cpu": 2}, "the runs")


def auto_moves_only_what_gains(jvm: Jvm) -> None:
    require_equal(jvm.start("HotAndShort", device="auto", offload="none").stdout, "100000\n", "standard output")
    hot = jvm.site("HotAndShort", "void hot").runs
    require(0 < hot.get("jvm", 0) < sum(hot.values()) / 2, f"hot ran {hot}")
    brief = jvm.site("HotAndShort", "void brief").runs
    require(brief.get("jvm", 0) > 90_000, f"brief ran {brief}")
    require_equal(jvm.site("HotAndShort", "void once").runs, {"cpu": 1}, "the runs of once")


def the_examples_keep_the_original_off_cuda(jvm: Jvm) -> None:
    if jvm.jdk.version < FIRST_JDK_WITH_FOREIGN_CALLS:
        raise Skip("the cuBLAS example needs a later JDK")
    for example in sorted(EXAMPLES.glob("*.java")):
        expected = run([jvm.jdk.java, "-cp", harness.JAR, example]).stdout
        require_equal(jvm.start(example).stdout, expected, f"the output of {example.name}")
        require_equal([site.runs for site in jvm.sites()], [{"cpu": 1}], "the runs")


CHECKS: tuple[Callable[[Jvm], None], ...] = (
    the_annotation_chooses_static_and_instance_overloads, understands_each_way_to_write_a_name,
    reports_names_that_match_nothing, refuses_a_malformed_list, the_report_names_the_accesses_of_a_dependence,
    only_relaxed_arithmetic_reorders_a_sum, takes_classes_that_another_agent_loads_first_and_retransforms,
    producers_come_first_and_register_once, a_long_call_lets_the_collector_run, auto_moves_only_what_gains,
    the_examples_keep_the_original_off_cuda, takes_a_nested_class_or_a_package, reports_names_that_were_never_called)


def _run_check(context: Context, jdk: Jdk, check: Callable[[Jvm], None]) -> None:
    check(Jvm(context, jdk, context.new_folder()))


def tests(context: Context) -> Iterator[Test]:
    """The cases and PolyBench against the plain JVM, generated nests, and the checks above."""
    for jdk in context.jdks:
        for source in harness.sources("methods"):
            for device in ("cpu", "auto", "cuda"):
                yield Test(f"{source.stem} on {device}, {jdk}", partial(_check_case, context, source, jdk, device))
        for check in CHECKS:
            yield Test(f"{check.__name__.replace('_', ' ')}, {jdk}", partial(_run_check, context, jdk, check))
    for source in harness.sources("methods"):
        yield Test(f"{source.stem} on cpu, checked JNI",
                   partial(_check_case, context, source, context.jdks[0], "cpu", ["-Xcheck:jni"]))
    reductions = harness.CASES / "methods/SequentialReductions.java"
    for device in ("opencl", "hsail", "gen"):
        yield Test(f"{reductions.stem} on {device}",
                   partial(_check_case, context, reductions, context.jdks[-1], device))
    for case, ordered in ORDERED_LOOPS.items():
        yield Test(f"{case} is parallel", partial(_check_parallel, context, case, ordered))
    for case in (*ORDERED_LOOPS, "SequentialNearMisses"):
        yield Test(f"{case} on opencl",
                   partial(_check_case, context, harness.CASES / f"methods/{case}.java", context.jdks[-1], "opencl"))
    for name in polybench.METHODS:
        for device in ("cpu", "cuda"):
            yield Test(f"PolyBench's {name} on {device}", partial(_check_polybench, context, name, device))
    command = [sys.executable, str(harness.ROOT / "tests/fuzz/fuzz.py"), f"--jar={harness.JAR}", "--nests",
               f"--count={FUZZED_NESTS}", "--no-shrink"]
    yield Test(f"{FUZZED_NESTS} generated methods on cpu", partial(run, command, timeout=600))
