"""Runs a program without the agent, with it from an empty cache, and with it from the cache that this left."""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import harness
from real_programs import Folder, Program, module_flags
from real_results import EMPTY, FILLED, PLAIN, Process, Round

# Rounds take these in turn, so that a machine's drift favours no side. The first starts with the reference.
ORDERS = ((PLAIN, EMPTY, FILLED), (EMPTY, FILLED, PLAIN))


@dataclass(frozen=True)
class Launcher:
    """How every process is started."""

    folder: Folder
    java: str
    size: str
    reps: int
    timeout: float

    def _run_as_only_child(self, program: Program, flags: Sequence[str]) -> tuple[harness.Output, Process]:
        start = time.perf_counter()
        output = harness.run_case(program.name, self.folder.classpath([program]), [*module_flags([program]), *flags],
                                  java=self.java, size=self.size, reps=self.reps, timeout=self.timeout)
        whole_s = time.perf_counter() - start
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return output, Process(whole_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6,
                               output.first_ms, output.warm_ms)

    def run(self, program: Program, flags: Sequence[str]) -> tuple[harness.Output, Process]:
        """Runs a program under a new parent, since the kernel keeps one peak for all of a process's children."""
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as parent:
            return parent.submit(self._run_as_only_child, program, flags).result()


@dataclass
class Pairing:
    """Measures rounds, and checks each process against the program's first plain one."""

    launcher: Launcher
    jar: Path
    named: bool
    reports: Path | None
    _expected: dict[str, harness.Output] = field(default_factory=dict)

    def _plain(self, program: Program) -> Process:
        output, process = self.launcher.run(program, [])
        if program.name in self._expected:
            harness.compare(self._expected[program.name], output)
        else:
            self._expected[program.name] = output
        return process

    def _with_agent(self, program: Program, side: str, cache: str) -> Process:
        flags = [f"-javaagent:{self.jar}", f"-Dbromo.cache={cache}"]
        if self.named and program.methods:
            flags.append(f"-Dbromo.offload={program.methods}")
        report = self.reports / f"{program.name}-{side}.json" if self.reports else None
        if report:
            report.unlink(missing_ok=True)
            flags.append(f"-Dbromo.report={report}")
        output, process = self.launcher.run(program, flags)
        harness.compare(self._expected[program.name], output)
        harness.require_quiet(self._expected[program.name], output)
        return replace(process, launches=harness.describe_launches(harness.read_report(report))) if report else process

    def measure(self, program: Program, turn: int) -> Round:
        """Runs a program's round, counted from 0. Raises a Failure that names the side at fault."""
        processes: Round = {}
        with tempfile.TemporaryDirectory(prefix="bromo-real-cache-") as cache:
            for side in ORDERS[turn % len(ORDERS)]:
                try:
                    processes[side] = self._plain(program) if side == PLAIN else self._with_agent(program, side, cache)
                except harness.Failure as failure:
                    verdict = "WRONG" if isinstance(failure, harness.WrongResult) else "FAILED"
                    raise harness.Failure(f"{verdict}, {side.replace('_', ' ')}: {failure}") from None
        return processes
