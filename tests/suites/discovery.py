"""Loops that nobody names: that they are found wherever they are, and that a program cannot tell."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import harness
from suites.core import Context, Jdk, Test, need_device, require, require_equal, require_match, run

SOURCES = harness.ROOT / "tests/discovery"
# Each gives Math other routines, or none.
MATH_FLAGS = (("-XX:TieredStopAtLevel=1",), ("-XX:+UnlockDiagnosticVMOptions", "-XX:-UseLibmIntrinsic"),
              ("-XX:+UnlockDiagnosticVMOptions", "-XX:-InlineMathNatives"))


@dataclass(frozen=True)
class Jvm:
    """Runs the programs of tests/discovery on one JDK, with a cache that starts empty."""

    context: Context
    jdk: Jdk
    folder: Path

    def compare(self, program: Sequence[str], flags: Sequence[str] = (), **properties: str) -> dict[str, Any]:
        """Requires that the agent changes nothing in what a program prints. Gives the report."""
        command = [*flags, "-cp", str(self.context.classes(*sorted(SOURCES.glob("*.java")))), *program]
        expected = self.context.once((self.jdk, *command), lambda: run([self.jdk.java, *command]).stdout)
        report = self.folder / "report.json"
        done = run([self.jdk.java, *self.context.agent(report=report, cache=self.folder, **properties), *command])
        require_equal(done.stdout + done.stderr, expected, "the output")
        return dict(json.loads(report.read_text()))

    def offloaded(self, choice: str, flags: Sequence[str] = (), **properties: str) -> set[str]:
        """The methods of Hot whose loops a device ran."""
        loops = self.compare(["Hot", choice], flags, **properties)["loops"]
        return {loop["method"] for loop in loops if loop["offloaded"]}


def _check_eager(context: Context, jdk: Jdk, name: str, device: str, flags: Sequence[str] = (),
                 must_offload: bool = True) -> None:
    need_device(device)
    jvm = Jvm(context, jdk, context.new_folder())
    jvm.compare([name], flags, offload="eager", device=device)
    if must_offload:
        harness.require_found(SOURCES / f"{name}.java", harness.read_report(jvm.folder / "report.json"))


def _check_case(context: Context, source: Path) -> None:
    classes = context.classes(harness.CASES / "Check.java", *harness.sources("methods"))
    java, report = context.jdks[0].java, context.new_folder() / "report.json"
    expected = context.once((source, context.jdks[0]), lambda: harness.run_case(source.stem, classes, java=java))
    agent = context.agent(device="cpu", offload="eager", shuffle="1", report=report)
    harness.compare(expected, harness.run_case(source.stem, classes, agent, java=java))
    if harness.requires_offload(source):
        require("cpu" in harness.launches(harness.read_report(report)), "nothing ran on cpu")


def a_hot_loop_is_found_and_remembered(jvm: Jvm) -> None:
    require_equal(jvm.offloaded("product"), {"Hot.product"}, "the offloaded loops")
    site, = jvm.compare(["Hot", "product"])["sites"]
    require(site["found"] and site["recalled"], f"the second process did not recall {site}")


def a_loop_that_runs_once_moves_part_way(jvm: Jvm) -> None:
    require_equal(jvm.offloaded("once"), {"Hot.once"}, "the offloaded loops")


def loops_are_found_in_tasks(jvm: Jvm) -> None:
    require_equal(jvm.offloaded("tasks"), {"Hot.product"}, "the offloaded loops")


def loops_are_found_in_items_that_cannot_compile(jvm: Jvm) -> None:
    require_equal(jvm.offloaded("lockedItems"), {"Hot.product"}, "the offloaded loops")


def the_report_says_what_holds_a_loop_back(jvm: Jvm) -> None:
    report = jvm.compare(["Hot", "recurrence"])
    require_equal(report["sites"], [], "the sites")
    loop = next(loop for loop in report["loops"] if loop["method"] == "Hot.recurrence")
    require(loop["share"] > .5, f"the share of {loop} is too low")
    require_match(r"stays sequential: the read of .* at Hot.java:\d+", loop["why"], "the reason")


def discovery_can_be_turned_off(jvm: Jvm) -> None:
    report = jvm.compare(["Hot", "product"], offload="none")
    require_equal((report["sites"], report["loops"]), ([], []), "the report")
    require_equal(jvm.compare(["Hot", "product"], exclude="Hot::product")["sites"], [], "the sites, with an exclusion")


def a_debugger_turns_discovery_off(jvm: Jvm) -> None:
    debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0"
    require_equal(jvm.compare(["Places"], [debugger], offload="eager")["sites"], [], "the sites")


CHECKS: tuple[Callable[[Jvm], None], ...] = (
    a_hot_loop_is_found_and_remembered, a_loop_that_runs_once_moves_part_way, loops_are_found_in_tasks,
    loops_are_found_in_items_that_cannot_compile, the_report_says_what_holds_a_loop_back, discovery_can_be_turned_off,
    a_debugger_turns_discovery_off)


def _run_check(context: Context, jdk: Jdk, check: Callable[[Jvm], None]) -> None:
    check(Jvm(context, jdk, context.new_folder()))


def tests(context: Context) -> Iterator[Test]:
    """Each program with every nest armed, and then the checks above, which the JDKs share out."""
    for jdk in context.jdks:
        for name in ("Places", "ExactMath", "Waiting"):
            yield Test(f"{name} on cpu, {jdk}", partial(_check_eager, context, jdk, name, "cpu"))
        for flags in MATH_FLAGS:
            yield Test(f"ExactMath with {flags[-1]}, {jdk}",
                       partial(_check_eager, context, jdk, "ExactMath", "cpu", flags, False))
    for device in ("opencl", "cuda"):
        for name in ("Places", "ExactMath"):
            yield Test(f"{name} on {device}",
                       partial(_check_eager, context, context.jdks[-1], name, device, (), name == "Places"))
    yield Test("Places with checked JNI",
               partial(_check_eager, context, context.jdks[0], "Places", "cpu", ["-Xcheck:jni"]))
    for source in harness.sources("methods"):
        yield Test(f"{source.stem}, unnamed", partial(_check_case, context, source))
    for index, check in enumerate(CHECKS):
        jdk = context.jdks[index % len(context.jdks)]
        yield Test(f"{check.__name__.replace('_', ' ')}, {jdk}", partial(_run_check, context, jdk, check))
