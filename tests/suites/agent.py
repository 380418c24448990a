"""The agent as a user meets it: its options and report, and how it lives beside the rest of a JVM."""

import json
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import harness
from suites.core import Context, Done, Jdk, Skip, Test, has_cuda_driver, require, require_equal, require_match, run

SOURCES = harness.ROOT / "tests/agent"
SQUARES = "332833500\n"


@dataclass(frozen=True)
class Jvm:
    """Runs the programs of tests/agent on one JDK, for one test. A program that finds something wrong throws."""

    context: Context
    jdk: Jdk
    folder: Path

    def classes(self) -> Path:
        """Where the programs are."""
        return self.context.classes(*sorted(SOURCES.glob("*.java")))

    def start(self, flags: Sequence[str], *program: str | Path, status: int = 0) -> Done:
        """Runs a program with exactly these flags."""
        return run([self.jdk.java, *flags, "-cp", f"{self.folder}:{self.classes()}", *program], status=status)

    def sites(self, *program: str | Path, flags: Sequence[str] = (), status: int = 0, device: str = "cpu",
              **properties: str | Path) -> list[harness.Site]:
        """Runs a program under the agent, which must print nothing, and gives the report."""
        report = self.folder / "report.json"
        agent = self.context.agent(device=device, report=report, **properties)
        require_equal(self.start([*flags, *agent], *program, status=status).stderr, "", "standard error")
        return harness.read_report(report)


def _line(program: str, text: str) -> int:
    lines = (SOURCES / f"{program}.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def _require_runs(sites: Sequence[harness.Site], *expected: dict[str, int]) -> None:
    require([site.runs for site in sites] == list(expected), f"expected the runs {expected}, but found {sites}")


def prints_nothing_by_default(jvm: Jvm) -> None:
    done = jvm.start(jvm.context.agent(), "HotAndTiny", "1")
    require_equal(done.stdout + done.stderr, "", "the output")


def _require_refusal(jvm: Jvm, pattern: str, **properties: str | Path) -> None:
    done = jvm.start(jvm.context.agent(**properties), "Squares", status=1)
    require_equal(done.stdout, "", "standard output")
    require_match(rf"\Abromo: {pattern}\n\Z", done.stderr, "standard error")


def refuses_an_unknown_device(jvm: Jvm) -> None:
    _require_refusal(jvm, "bromo.device is 'gpu', but must be .*cuda.*", device="gpu")


def refuses_cuda_without_a_driver(jvm: Jvm) -> None:
    if has_cuda_driver():
        raise Skip("this machine has NVIDIA's driver")
    _require_refusal(jvm, "bromo.device is cuda, but .*driver.*", device="cuda")


def refuses_unwritable_paths(jvm: Jvm) -> None:
    for name in ("report", "log", "dump"):
        _require_refusal(jvm, f"bromo.{name} names '.*/missing/file', which cannot be written: .+",
                         **{name: jvm.folder / "missing/file"})


def device_jvm_only_reports(jvm: Jvm) -> None:
    sites = jvm.sites("Squares", device="jvm")
    _require_runs(sites, {"jvm": 3})
    require_equal(sites[0].items, 0, "items")


def report_has_its_fields(jvm: Jvm) -> None:
    jvm.sites("Squares")
    expected = {"source": f"Squares.java:{_line('Squares', 'parallel()')}", "runs": {"cpu": 3}, "items": 3000,
                "handed_back": 0, "declined": None}
    (site,) = json.loads((jvm.folder / "report.json").read_bytes())["sites"]
    require_equal({field: site[field] for field in expected}, expected, "the site")


def report_is_written_after_exit(jvm: Jvm) -> None:
    _require_runs(jvm.sites("Squares", "7", status=7), {"cpu": 3})


def report_keeps_an_odd_source_name(jvm: Jvm) -> None:
    def constant(text: str) -> bytes:
        return len(data := text.encode(errors="surrogatepass")).to_bytes(2, "big") + data

    # Patching the class file works in any locale. It spells a character beyond the basic plane as two surrogates.
    original = (jvm.classes() / "Squares.class").read_bytes()
    renamed = original.replace(constant("Squares.java"), constant('Gr\u00f6\u00dfe "\\\u4e16\ud83c\udf0b".java'))
    (jvm.folder / "Squares.class").write_bytes(renamed)
    jvm.sites("Squares")
    (site,) = json.loads((jvm.folder / "report.json").read_bytes())["sites"]
    require_equal(site["source"].rpartition(":")[0], 'Gr\u00f6\u00dfe "\\\u4e16\U0001f30b".java', "the source")


def a_shared_function_does_not_name_its_callers_sites(jvm: Jvm) -> None:
    lines = [_line("Shared", text) for text in ("VALUES[i] = i)", "i * i", "forEach(Shared::square)")]
    sites = jvm.sites("Shared", flags=["-Xcheck:jni"], exclude="Shared::count")
    require_equal([site.source for site in sites], [f"Shared.java:{line}" for line in lines], "the sources")
    _require_runs(sites, {"jvm": 1}, {"cpu": 1}, {"cpu": 1})
    _require_runs(jvm.sites("Shared", exclude="Shared.Library"), {"jvm": 1}, {"jvm": 1}, {"cpu": 1})


def decline_names_method_and_line(jvm: Jvm) -> None:
    sites = jvm.sites("Declined")
    _require_runs(sites, {"jvm": 1})
    require_match(rf"Declined\W+stamp\b.*\b{_line('Declined', 'nanoTime')}\b", sites[0].declined, "the reason")


def decline_lasts_as_long_as_its_cause(jvm: Jvm) -> None:
    (site,) = jvm.sites("Passing", "odd", "plain")
    require_equal((site.runs, site.declined), ({"jvm": 1, "cpu": 1}, None), "the site")
    require_match("array generator", jvm.sites("Passing", "odd", "plain", "odd")[0].declined, "the reason")


def handing_every_item_back_is_a_decline(jvm: Jvm) -> None:
    require_match("^every item was handed back: .*getenv", jvm.sites("Passing", "text")[0].declined, "the reason")
    require_equal(jvm.sites("Passing", "plain", "text")[0].declined, None, "the reason")


def logs_to_standard_error(jvm: Jvm) -> None:
    done = jvm.start(jvm.context.agent(device="cpu", log="true"), "Squares")
    require_equal(done.stdout, SQUARES, "standard output")
    require_match(r"\A(bromo: Squares.java:\d+: .*\n)+\Z", done.stderr, "the log")
    require_match(r"compiled for cpu.*\n(.*ran 1000 items on cpu.*\n){3}", done.stderr, "the log")


def logs_and_dumps_to_files(jvm: Jvm) -> None:
    log, dump = jvm.folder / "log.txt", jvm.folder / "dump"
    jvm.sites("Squares", log=log, dump=dump)
    require_match("ran 1000 items on cpu", log.read_text(), "the log")
    for pattern, content in (("Squares*.ir", r"; after parsing\n(.*\n)*function "), ("Squares*.ll", r"define .*@run")):
        require_match(content, "".join(path.read_text() for path in dump.glob(pattern)), pattern)


def excludes_what_it_is_told_to(jvm: Jvm) -> None:
    for names in ("Squares", "Squares#fill, Squares.fill"):
        sites = jvm.sites("Squares", exclude=names)
        _require_runs(sites, {"jvm": 3})
        require_match("bromo.exclude", sites[0].declined, "the reason")


def reports_exclusions_that_had_no_effect(jvm: Jvm) -> None:
    done = jvm.start(jvm.context.agent(device="cpu", log="stdout", exclude="Sq*,Square,Squares::main"), "Squares")
    require_match("ran 1000 items on cpu", done.stdout, "the log")
    require_match(r"\Abromo: bromo.exclude has 'Sq\*', but takes .*\n"
                  r"bromo: bromo.exclude has Square, but no class Square was loaded; the nearest \w+ Squares\b.*\n"
                  r"bromo: bromo.exclude has Squares::main, but no parallel stream, .*\n\Z", done.stderr,
                  "the warnings")


def warns_of_an_unknown_property(jvm: Jvm) -> None:
    done = jvm.start(jvm.context.agent(devcie="cpu"), "Squares")
    require_equal(done.stdout, SQUARES, "standard output")
    require_match(r"\Abromo: bromo.devcie is not an option.* the nearest is bromo.device\n\Z", done.stderr,
                  "the warning")


def logs_and_dumps_to_the_stream_that_is_named(jvm: Jvm) -> None:
    done = jvm.start(jvm.context.agent(device="cpu", log="stderr", dump="stdout"), "Squares")
    require_match("ran 1000 items on cpu", done.stderr, "standard error")
    require_match("; after parsing", done.stdout, "standard output")


def fuses_only_when_relaxed(jvm: Jvm) -> None:
    _require_runs(jvm.sites("Products", "rounded"), {"cpu": 1})
    _require_runs(jvm.sites("Products", "fused", relaxed="true"), {"cpu": 1})


def auto_moves_only_a_hot_site(jvm: Jvm) -> None:
    log = jvm.folder / "log.txt"
    tiny, hot = jvm.sites("HotAndTiny", "60", log, device="auto", log=log, cache=jvm.folder / "cache")
    require_equal(set(tiny.runs), {"jvm"}, "where the tiny site ran")
    # A launch that moves part-way counts as the device's, but not all of its items do.
    require(0 < hot.items < 100_000 * sum(hot.runs.values()), f"the hot site did not move from the JVM to cpu: {hot}")


def _placed(jvm: Jvm, streams: str, device: str = "auto") -> list[dict[str, Any]]:
    jvm.sites("Placed", streams, device=device, cache=jvm.folder / "cache")
    sites: list[dict[str, Any]] = json.loads((jvm.folder / "report.json").read_text())["sites"]
    return [site for site in sites if not site.get("found")]


def the_next_process_begins_from_a_verdict(jvm: Jvm) -> None:
    first, second = (_placed(jvm, "orbits")[0] for _ in range(2))
    times = first["launch"]["ns"]
    require(not first["recalled"] and 0 < times["cpu"] < times["jvm"] and first["total_ns"]["jvm"] > 0, f"{first}")
    require(second["recalled"] and second["saved_ns"] > 0 and second["runs"]["cpu"] >= 18, f"{second}")
    for entry in (jvm.folder / "cache/verdicts").iterdir():
        entry.write_bytes(entry.read_bytes()[:-8] + bytes(range(1, 9)))
    require(not _placed(jvm, "orbits")[0]["recalled"], "a damaged verdict was used")


def a_trial_is_abandoned_in_mid_item(jvm: Jvm) -> None:
    (site,) = _placed(jvm, "longItems")
    require_equal((site["runs"], site.get("gave_up")), ({"jvm": 20}, "a trial on cpu fell behind"), "the site")
    require(site["saved_ns"] < 0, f"the trial's loss is not shown: {site}")


def one_odd_launch_does_not_decline_a_site(jvm: Jvm) -> None:
    (site,) = _placed(jvm, "oddLaunch", "cpu")
    require_equal((site["runs"], site["declined"]), ({"jvm": 1, "cpu": 3}, None), "the site")


def report_says_which_stages_ran_where(jvm: Jvm) -> None:
    search, squares = _placed(jvm, "stages", "cpu")
    require_equal(search["runs"], {"jvm": 1}, "the search's launches")
    require_match("before a search", search["declined"], "the reason")
    require_equal([[f"{stage['stage']} on {stage['on']}" for stage in site["stages"]] for site in (search, squares)],
                  [["filter on jvm", "flatMap on jvm", "find on jvm"],
                   ["map on device", "mapToObj on device", "toArray on device"]], "the stages")


def _survive_pressure(jvm: Jvm, flags: Sequence[str], ballast_percent: int) -> None:
    program = ("Pressure", str(ballast_percent))
    try:
        sites = jvm.sites(*program, flags=flags)
    except harness.Failure as failure:
        if "OutOfMemoryError" in str(failure):
            plain = run([jvm.jdk.java, *flags, "-cp", jvm.classes(), *program], status=None)
            if "OutOfMemoryError" in plain.stderr:
                raise Skip("the plain JVM runs out of memory too") from None
        raise
    require_equal(len(sites), 3, "sites")
    harness.require_offload(sites, "cpu", timed=True)


def helper_killed_in_mid_compile_costs_one_compilation(jvm: Jvm) -> None:
    log = jvm.folder / "log.txt"
    _require_runs(jvm.sites("KilledHelper", "busy", log=log, cache=jvm.folder), {"cpu": 1}, {"jvm": 1, "cpu": 1})
    require_match("not compiled for cpu: the LLVM helper ended", log.read_text(), "the log")


def helper_killed_while_idle_costs_nothing(jvm: Jvm) -> None:
    _require_runs(jvm.sites("KilledHelper", "idle", cache=jvm.folder), {"cpu": 1}, {"cpu": 2})


def redefined_class_takes_effect(jvm: Jvm) -> None:
    jar = jvm.folder / "redefiner.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Premain-Class: Redefined\nCan-Redefine-Classes: true\n")
    _require_runs(jvm.sites("Redefined", flags=[f"-javaagent:{jar}"]), {"cpu": 4})


def racy_counts_lose_no_more_than_on_the_jvm(jvm: Jvm) -> None:
    # With one processor and no pool, the JVM runs every item on the caller, and loses nothing.
    alone = ["-XX:ActiveProcessorCount=1", "-Djava.util.concurrent.ForkJoinPool.common.parallelism=0"]
    _require_runs(jvm.sites("RacyCounts", flags=alone), {"cpu": 1})
    _require_runs(jvm.sites("RacyCounts"), {"cpu": 1})


def spinning_on_another_thread_ends(jvm: Jvm) -> None:
    log = jvm.folder / "log.txt"
    jvm.sites("Spinner", log, log=log)
    require_match("compiled for cpu", log.read_text(), "the log")


def long_item_does_not_hold_up_collections(jvm: Jvm) -> None:
    # Open critical sections stop this collector on every JDK, and this heap is large enough for pinning.
    sites = jvm.sites("LongItem", flags=["-XX:+UseParallelGC", "-Xmx1g"])
    harness.require_offload(sites, "cpu", timed=True)


def discarded_classes_are_unloaded(jvm: Jvm) -> None:
    _require_runs(jvm.sites("Unloading"), {"cpu": 3}, {"cpu": 3})


CHECKS: list[Callable[[Jvm], None]] = [
    prints_nothing_by_default, refuses_an_unknown_device, refuses_cuda_without_a_driver, refuses_unwritable_paths,
    device_jvm_only_reports, report_has_its_fields, report_is_written_after_exit, report_keeps_an_odd_source_name,
    decline_names_method_and_line, logs_to_standard_error, logs_and_dumps_to_files, excludes_what_it_is_told_to,
    auto_moves_only_a_hot_site, helper_killed_in_mid_compile_costs_one_compilation,
    helper_killed_while_idle_costs_nothing, redefined_class_takes_effect, racy_counts_lose_no_more_than_on_the_jvm,
    spinning_on_another_thread_ends, long_item_does_not_hold_up_collections, discarded_classes_are_unloaded,
    fuses_only_when_relaxed, reports_exclusions_that_had_no_effect, warns_of_an_unknown_property,
    logs_and_dumps_to_the_stream_that_is_named, a_shared_function_does_not_name_its_callers_sites,
    decline_lasts_as_long_as_its_cause, handing_every_item_back_is_a_decline, the_next_process_begins_from_a_verdict,
    a_trial_is_abandoned_in_mid_item, one_odd_launch_does_not_decline_a_site, report_says_which_stages_ran_where,
]


def tests(context: Context) -> Iterator[Test]:
    """Every check on every JDK."""
    def on(jdk: Jdk, name: str, check: Callable[[Jvm], None]) -> Test:
        return Test(f"{name}, {jdk}", lambda: check(Jvm(context, jdk, context.new_folder())))

    for jdk in context.jdks:
        for check in CHECKS:
            yield on(jdk, check.__name__.replace("_", " "), check)
        for collector in ("G1", "Parallel", "Serial"):
            yield on(jdk, f"launches beside allocating threads in 256 MB, {collector}",
                     partial(_survive_pressure, flags=["-Xmx256m", f"-XX:+Use{collector}GC"], ballast_percent=0))
        # Before JDK 25, Bromo pins arrays only in a heap of over 512 MB.
        yield on(jdk, "launches beside allocating threads in a nearly full 1 GB, G1",
                 partial(_survive_pressure, flags=["-Xmx1g", "-XX:+UseG1GC"], ballast_percent=85))
