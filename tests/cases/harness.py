"""Compiles, runs and judges the cases: plain Java programs that print their results through Check.java."""

import json
import math
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).resolve().parent
ROOT = CASES.parents[1]
JAR = ROOT / "build/bromo.jar"
SIZES = ("tiny", "small", "large")
NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED"


class Failure(Exception):
    """A program did not run, or did not do what was required of it."""


class WrongResult(Failure):
    """A program's results differ from the plain JVM's."""


class FellBack(Failure):
    """Work that had to run on a device ran on the JVM."""


@dataclass(frozen=True)
class Output:
    """What a case printed: its result lines, split into words, and its times if it is timed."""

    results: list[list[str]]
    stderr: str
    first_ms: float | None
    warm_ms: float | None


@dataclass(frozen=True)
class Site:
    """One entry of Bromo's report."""

    source: str
    runs: dict[str, int]
    items: int
    handed_back: int
    declined: str | None


def sources(*folders: str) -> list[Path]:
    """The cases in the named folders: workloads, semantics, library, vectors, segments or methods."""
    return [source for folder in folders for source in sorted((CASES / folder).glob("*.java"))]


def header(source: Path, key: str) -> str | None:
    """The value of a case's `// key: value` line. A long list may take several."""
    return ",".join(re.findall(rf"^// {key}: (\S+)", source.read_text(), re.MULTILINE)) or None


def module_flags(source: Path) -> list[str]:
    """The flags, for javac and java, that add the modules that a case's header says it needs."""
    return [f"--add-modules={modules}"] if (modules := header(source, "needs")) else []


def uses_preview(source: Path, version: int) -> bool:
    """Whether a case's header says that it uses what is a preview in this version of the JDK."""
    return header(source, "preview") == str(version)


def suits(source: Path, version: int) -> bool:
    """Whether a case's header lets it run on this version of the JDK."""
    return int(header(source, "since") or version) <= version <= int(header(source, "until") or version)


def execute(command: Sequence[str | Path], timeout: float = 120,
            env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a command and captures its output. Raises Failure unless it exits with 0 in time."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, env=env)
    except subprocess.TimeoutExpired:
        raise Failure(f"timed out after {timeout:g} s") from None
    except OSError as error:
        raise Failure(f"cannot start {command[0]}: {error.strerror}") from None
    if done.returncode != 0:
        raise Failure(f"exit {done.returncode}: {(done.stderr + done.stdout).strip()[:1000]}")
    return done


def compile_java(files: Iterable[Path], classes: Path, flags: Sequence[str] = ()) -> None:
    """Compiles for the oldest JDK that Bromo supports."""
    classes.mkdir(parents=True, exist_ok=True)
    execute(["javac", "--release", "17", *flags, "-d", classes, *files])


def compile_cases(cases: Iterable[Path], classes: Path, flags: Sequence[str] = ()) -> None:
    """Compiles cases together with Check.java."""
    compile_java([CASES / "Check.java", *cases], classes, flags)


def agent_flags(jar: Path, device: str, report: Path, source: Path | None = None) -> list[str]:
    """The JVM flags that turn Bromo on, and offload the methods that the header of `source` lists."""
    flags = [f"-javaagent:{jar}", f"-Dbromo.device={device}", f"-Dbromo.report={report}"]
    if source and (methods := header(source, "methods")):
        flags.append(f"-Dbromo.offload={methods}")
    return flags


def parse_output(stdout: str, stderr: str = "") -> Output:
    """Splits a case's standard output into its results and its `time` line."""
    lines = [line.split(" ") for line in stdout.splitlines()]
    results = [line for line in lines if line[0] != "time"]
    if not results:
        raise Failure("printed no result")
    first, warm = next(((float(line[1]), float(line[2])) for line in lines if line[0] == "time"), (None, None))
    return Output(results, stderr.strip(), first, warm)


def run_case(name: str, classpath: str | Path, flags: Sequence[str] = (), *, java: str | Path = "java",
             size: str = "small", reps: int = 1, timeout: float = 120,
             env: Mapping[str, str] | None = None) -> Output:
    """Runs the compiled case `name` in a JVM of its own."""
    command = [java, NATIVE_ACCESS, *flags, f"-Dsize={size}", f"-Dreps={reps}", "-cp", classpath, name]
    done = execute(command, timeout, env)
    return parse_output(done.stdout, done.stderr)


def _agrees(expected: list[str], actual: list[str]) -> bool:
    if expected[0] != "close" or expected[:3] != actual[:3] or len(expected) != len(actual):
        return expected == actual
    tolerance, scale = float(expected[2]), float(expected[3])
    margin = tolerance * scale if math.isfinite(scale) else 0
    return all(want == got or math.isclose(float(want), float(got), rel_tol=tolerance, abs_tol=margin)
               for want, got in zip(expected[3:], actual[3:]))


def compare(expected: Output, actual: Output) -> None:
    """Raises WrongResult unless the results agree as Check.java defines."""
    for want, got in zip(expected.results, actual.results):
        if not _agrees(want, got):
            raise WrongResult(f"{' '.join(got)[:90]}, not {' '.join(want)[:90]}")
    if len(expected.results) != len(actual.results):
        raise WrongResult(f"{len(actual.results)} result lines, not {len(expected.results)}")


def require_quiet(expected: Output, actual: Output) -> None:
    """Raises Failure if a run wrote to standard error where the plain JVM did not."""
    # The JVM itself warns of an incubating module.
    said, usual = (re.sub(r"WARNING: Using incubator modules.*\n?", "", run.stderr) for run in (actual, expected))
    if said and not usual:
        raise Failure(f"printed on standard error: {said[:160]!r}")


def read_report(report: Path) -> list[Site]:
    """The sites in the file that `bromo.report` named."""
    try:
        return [Site(site["source"], site["runs"], site["items"], site["handed_back"], site["declined"])
                for site in json.loads(report.read_text())["sites"]]
    except FileNotFoundError:
        raise Failure("no report was written") from None
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f"malformed report: {error!r}") from None


def launches(sites: Iterable[Site]) -> dict[str, int]:
    """How many launches ran in each place, over all sites."""
    counts: dict[str, int] = {}
    for site in sites:
        for place, count in site.runs.items():
            if count:
                counts[place] = counts.get(place, 0) + count
    return counts


def describe_launches(sites: Iterable[Site]) -> str:
    """Where the launches ran, as in `9 on cuda, 1 on jvm`."""
    return ", ".join(f"{count} on {place}" for place, count in sorted(launches(sites).items())) or "none"


def require_offload(sites: Sequence[Site], device: str, timed: bool) -> None:
    """Raises FellBack unless every site ran wholly on `device`."""
    for site in sites:
        if site.declined or site.runs.get("jvm"):
            raise FellBack(f"{site.source} stayed on the JVM: {site.declined}")
        # Timed cases never fault, so only the odd item (class initialisation) may go back.
        if timed and site.handed_back > site.items / 10:
            raise FellBack(f"{site.source} handed back {site.handed_back} of {site.items} items")
    if device not in launches(sites):
        raise FellBack(f"nothing ran on {device}")


def require_found(source: Path, sites: Iterable[Site]) -> None:
    """Raises FellBack unless a device ran each loop whose line ends in `// found`."""
    offloaded = {site.source for site in sites if set(site.runs) - {"jvm"}}
    marked = [f"{source.name}:{number}" for number, line in enumerate(source.read_text().splitlines(), 1)
              if line.endswith("// found")]
    if missed := [place for place in marked if place not in offloaded]:
        raise FellBack(f"no device ran the loops at {', '.join(missed)}")


def requires_offload(source: Path) -> bool:
    """Whether a case must run on a named device. Each case must say."""
    if (value := header(source, "offload")) not in ("required", "optional"):
        raise Failure(f"{source.name} lacks '// offload: required' or '// offload: optional'")
    return value == "required"


def require_case_offload(source: Path, sites: Sequence[Site], device: str) -> None:
    """As require_offload, and the sites together hand back no more items than the case's header allows."""
    require_offload(sites, device, timed=False)
    most = int(header(source, "handed back") or 0)
    if sum(site.handed_back for site in sites) > most:
        counts = ", ".join(f"{site.handed_back} at {site.source}" for site in sites if site.handed_back)
        raise FellBack(f"handed back over {most} items: {counts}")
