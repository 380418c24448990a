"""Compiles and runs batches of programs, and pins a crash or a hang on the program that caused it."""
import json
import math
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from program import offloaded_methods
from tree import SUPPORT

# These JVMs are short-lived, so the optimising compiler would cost more than it saves.
QUICK = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
# A program's own lines, and the complaints of -Xcheck:jni, which go to standard output too.
COMPARED = re.compile(r"^(?:returned|threw|UNEXPECTED|WARNING in native|WARNING: JNI|Warning: Calling other JNI) .*\n",
                      re.MULTILINE)


class SetupError(Exception):
    """A failure that is no program's fault."""


@dataclass
class Outcome:
    output: str
    died: bool = False
    launches: int = 0  # on the device
    jvm_launches: int = 0
    handed_back: int = 0
    declined: list[str] = field(default_factory=list)
    schedules: list[str] = field(default_factory=list)


def compile_sources(java: str, sources: Mapping[str, str], classes: Path) -> dict[str, str]:
    """Compiles the sources that can be compiled, and returns javac's first error for each of the others."""
    beside = Path(shutil.which(java) or java).resolve().with_name("javac")
    javac = str(beside) if beside.exists() else shutil.which("javac")
    if not javac:
        raise SetupError("no javac here: use --prepare on another machine, then --prepared")
    errors: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, source in sources.items():
            Path(folder, f"{name}.java").write_text(source)
        while True:
            files = [f"{name}.java" for name in sources if name not in errors]
            done = subprocess.run(
                [javac, *(f"-J{flag}" for flag in QUICK), "--release", "17", "-proc:none", "-nowarn", "-Xmaxerrs",
                 "9999", "-d", str(classes), *map(str, SUPPORT.glob("*.java")), *files],
                cwd=folder, capture_output=True, text=True)
            if done.returncode == 0:
                return errors
            found = re.findall(r"^(\w+)\.java:(\d+: error: .*)", done.stderr, re.MULTILINE)
            if not found:
                raise SetupError(f"javac failed:\n{done.stderr}")
            errors.update(reversed(found))


@dataclass(frozen=True)
class Jvm:
    java: str
    flags: tuple[str, ...]
    device: str  # empty without the agent
    patience: float  # seconds that one program may take
    crash_logs: Path

    def run(self, classes: Path, names: Sequence[str], deadline: float = math.inf) -> dict[str, Outcome]:
        """An outcome for each program, except those that the deadline cut off."""
        outcomes: dict[str, Outcome] = {}
        while names and time.monotonic() < deadline:
            finished, death = self._run_once(classes, names, deadline)
            if not death or time.monotonic() >= deadline:
                return outcomes | finished
            if len(finished) == len(names):
                return outcomes | self._pin_death_at_exit(classes, names, death, deadline)
            # The report died with the JVM, so the programs before the culprit run again for theirs.
            for name, again in self.run(classes, list(finished), deadline).items():
                outcomes[name] = again if again.died or again.output == finished[name].output else Outcome(
                    f"UNSTABLE\n{finished[name].output}then\n{again.output}")
            outcomes[names[len(finished)]] = Outcome(death, died=True)
            names = names[len(finished) + 1:]
        return outcomes

    def _pin_death_at_exit(self, classes: Path, names: Sequence[str], death: str,
                           deadline: float) -> dict[str, Outcome]:
        half, outcomes = len(names) // 2, {}
        if half:
            outcomes = self.run(classes, names[:half], deadline) | self.run(classes, names[half:], deadline)
        if not any(outcome.died for outcome in outcomes.values()):
            outcomes[names[-1]] = Outcome(f"at exit, after {names[0]} to {names[-1]}: {death}", died=True)
        return outcomes

    def _run_once(self, classes: Path, names: Sequence[str], deadline: float) -> tuple[dict[str, Outcome], str]:
        """The programs that finished, and how the JVM died, if it did."""
        with tempfile.TemporaryDirectory() as folder:
            out, err, report = (Path(folder, name) for name in ("out", "err", "report.json"))
            methods = ",".join(dict.fromkeys(method for name in names for method in offloaded_methods(name, classes)))
            command = [self.java, f"-XX:ErrorFile={self.crash_logs}/hs_err_%p.log", "-XX:-CreateCoredumpOnCrash",
                       *self.flags, f"-Dbromo.report={report}", f"-Dbromo.offload={methods}", "-cp", str(classes),
                       "Batch", *names]
            with out.open("w") as stdout, err.open("w") as stderr:
                process = subprocess.Popen(command, stdout=stdout, stderr=stderr, start_new_session=True)
            death = self._wait(process, out, deadline)
            printed = out.read_text(errors="replace")
            if death:
                last_words = printed.rpartition("#begin ")[2][:1500] + err.read_text(errors="replace")[-1500:]
                death = f"{death}\n{last_words}"
            if "#begin " not in printed and time.monotonic() < deadline:
                raise SetupError(f"the JVM did not start: {death}")
            outcomes = {name: Outcome("".join(COMPARED.findall(lines)))
                        for name, lines in re.findall(r"^#begin (\w+)\n(.*?)^#end$", printed, re.MULTILINE | re.DOTALL)}
            if not death and len(outcomes) < len(names):
                death = "the JVM exited early"
            if self.device and not death:
                self._read_report(report, outcomes)
            return outcomes, death

    def _wait(self, process: "subprocess.Popen[bytes]", out: Path, deadline: float) -> str:
        size, progressed = 0, time.monotonic()
        try:
            while time.monotonic() < min(progressed + self.patience, deadline):
                try:
                    status = process.wait(.2)
                    return f"the JVM crashed with status {status}" if status else ""
                except subprocess.TimeoutExpired:
                    if out.stat().st_size != size:
                        size, progressed = out.stat().st_size, time.monotonic()
            return f"the JVM hung for {self.patience:g} s"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # the group holds any compiler process that it started
                process.wait()

    def _read_report(self, report: Path, outcomes: Mapping[str, Outcome]) -> None:
        try:
            sites = json.loads(report.read_text())["sites"]
        except (OSError, ValueError, KeyError) as error:
            raise SetupError(f"the agent left no usable report: {error}") from error
        for site in sites:
            outcome = outcomes.get(site["source"].partition(".java")[0])
            if outcome:
                outcome.launches += sum(count for device, count in site["runs"].items() if device != "jvm")
                outcome.jvm_launches += site["runs"].get("jvm", 0)
                outcome.handed_back += site["handed_back"]
                outcome.schedules += site.get("schedule", [])
                outcome.declined += [str(site["declined"])] if site["declined"] else []
