"""The ways to run a workload. Each gives a sample only once its result and its placement hold."""

import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import bromo_log
import harness
import machine
import workloads
from prepare import WorkFolder
from results import Sample, Skipped, Split

JVM, BROMO_CPU, BROMO_CUDA = "jvm", "bromo-cpu", "bromo-cuda"
APARAPI, CUDA_C, ISPC = "aparapi", "cuda-c", "ispc"
NAMES = [JVM, BROMO_CPU, BROMO_CUDA, "bromo-opencl", "bromo-auto", APARAPI, CUDA_C, ISPC]
NVCC = ["nvcc", "-O3", "--fmad=false", "-arch=native", "-std=c++17", "-Xcompiler=-ffp-contract=off"]


@dataclass(frozen=True)
class Setting:
    """What all contenders share."""

    work: WorkFolder
    scratch: Path
    java: str
    jar: Path
    size: str
    reps: int
    timeout: float
    has_gpu: bool
    tracks: bool  # Bromo may keep unchanged inputs on a device from one repetition to the next.

    def run_java(self, name: str, classpath: str | Path, flags: Sequence[str] = (),
                 env: Mapping[str, str] | None = None) -> harness.Output:
        """Runs a compiled class at this size."""
        return harness.run_case(name, classpath, flags, java=self.java, size=self.size, reps=self.reps,
                                timeout=self.timeout, env=env)

    def run_native(self, program: Path) -> harness.Output:
        """Runs a peer's program at this size."""
        done = harness.execute([program, self.size, str(self.reps)], self.timeout)
        return harness.parse_output(done.stdout, done.stderr)


def _require(condition: bool, reason_to_skip: str) -> None:
    if not condition:
        raise Skipped(reason_to_skip)


def _sample(output: harness.Output, place: str, split: Split) -> Sample:
    if output.first_ms is None or output.warm_ms is None:
        raise harness.Failure("printed no time")
    return Sample(output.first_ms, output.warm_ms, place, split)


def _peer_sample(output: harness.Output, expected: harness.Output, place: str) -> Sample:
    """Judges a peer by its Check lines and by its `peer KEY VALUE` lines."""
    facts = {line[1]: " ".join(line[2:]) for line in output.results if line[0] == "peer"}
    if "skipped" in facts:
        raise Skipped(facts["skipped"])
    if "fell_back" in facts:
        raise harness.FellBack(f"{facts['fell_back']}: {output.stderr[:1000]}")
    # Aparapi and drivers print warnings among the results.
    harness.compare(expected, replace(output, results=[r for r in output.results if r[0] in ("exact", "close")]))
    parts = {key: float(facts[key]) for key in ("compile_ms", "copy_ms", "kernel_ms") if key in facts}
    split = Split(compile_ms=parts.get("compile_ms"), copy_ms=parts.get("copy_ms"), kernel_ms=parts.get("kernel_ms"))
    sample = _sample(output, facts.get("device", place), split)
    if "error" in facts:
        sample.error = float(facts["error"])
        if not sample.error <= float(facts["tolerance"]):  # A NaN must fail too.
            raise harness.WrongResult(f"relative error {sample.error:.2g}, over {facts['tolerance']}")
    return sample


class Contender(ABC):
    """One way to run workloads."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def measure(self, workload: str) -> Sample:
        """Runs the workload in a fresh process. Raises harness.Failure if that gives no valid time."""


class Jvm(Contender):
    """Plain parallel streams. Their first result is what every other run must match."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._expected: dict[str, harness.Output] = {}

    def measure(self, workload: str) -> Sample:
        output = self.setting.run_java(workload, self.setting.work.classes)
        harness.compare(self._expected.setdefault(workload, output), output)
        return _sample(output, "jvm", Split())

    def expected(self, workload: str) -> harness.Output:
        """The result of the first run."""
        _require(workload in self._expected, "the JVM gave no result to check against")
        return self._expected[workload]


class Bromo(Contender):
    """The same classes under the agent, with a cache of its own so that the first round compiles."""

    def __init__(self, setting: Setting, jvm: Jvm, device: str) -> None:
        super().__init__(setting)
        self._jvm = jvm
        self._device = device
        self._env = machine.opencl_environment(setting.scratch, setting.work.lib, setting.has_gpu)

    def measure(self, workload: str) -> Sample:
        setting, expected = self.setting, self._jvm.expected(workload)
        _require(setting.has_gpu or self._device != "cuda", "no NVIDIA GPU")
        _require(setting.jar.exists(), f"{setting.jar.name} is not built")
        report, log = setting.scratch / "report.json", setting.scratch / "bromo.log"
        report.unlink(missing_ok=True)
        log.write_text("")
        flags = harness.agent_flags(setting.jar, self._device, report)
        flags += [f"-Dbromo.log={log}", f"-Dbromo.cache={setting.scratch / ('cache-' + self._device)}"]
        flags += [] if setting.tracks or self._device == "cpu" else ["-Dbromo.tracking=false"]
        output = setting.run_java(workload, setting.work.classes, flags, self._env)
        harness.compare(expected, output)
        sites = harness.read_report(report)
        if self._device != "auto":
            harness.require_offload(sites, self._device, timed=True)
        split = bromo_log.split(log.read_text(errors="replace"), sites, setting.reps)
        return _sample(output, harness.describe_launches(sites), split)


class Aparapi(Contender):
    """Aparapi's kernels, on an OpenCL GPU if there is one and otherwise on any OpenCL device."""

    def __init__(self, setting: Setting, jvm: Jvm) -> None:
        super().__init__(setting)
        self._jvm = jvm
        self._env = machine.opencl_environment(setting.scratch, setting.work.lib, setting.has_gpu)

    def measure(self, workload: str) -> Sample:
        work, expected = self.setting.work, self._jvm.expected(workload)
        _require(workload in workloads.APARAPI, "no version of this workload")
        name = workloads.APARAPI[workload]
        _require((work.aparapi_classes / f"{name}.class").exists(), "not prepared")
        # Aparapi unpacks its library into the temporary folder, and may crash the JVM.
        flags = [f"-Djava.io.tmpdir={self.setting.scratch}", f"-XX:ErrorFile={self.setting.scratch}/crash.log"]
        return _peer_sample(self.setting.run_java(name, work.aparapi_classpath(), flags, self._env), expected, "opencl")


class CudaC(Contender):
    """The Java transliterated to CUDA C. All of it is compiled up front, so that nvcc disturbs no timing."""

    def __init__(self, setting: Setting, jvm: Jvm, selected: Sequence[str]) -> None:
        super().__init__(setting)
        self._jvm = jvm
        self._builds: dict[str, Future[float]] = {}
        if setting.has_gpu and shutil.which("nvcc"):
            with ThreadPoolExecutor(machine.cores()) as pool:
                self._builds = {name: pool.submit(self._build, name) for name in selected if name in workloads.CUDA}

    def _build(self, workload: str) -> float:
        start = time.perf_counter()
        harness.execute([*NVCC, "-o", self.setting.scratch / workload, workloads.CUDA[workload]])
        return (time.perf_counter() - start) * 1000

    def measure(self, workload: str) -> Sample:
        setting, expected = self.setting, self._jvm.expected(workload)
        _require(setting.has_gpu, "no NVIDIA GPU")
        _require(workload in workloads.CUDA, "no version of this workload")
        _require(workload in self._builds, "no nvcc")
        compile_ms = self._builds[workload].result()
        sample = _peer_sample(setting.run_native(setting.scratch / workload), expected, "cuda")
        sample.split.compile_ms = compile_ms
        return sample


class Ispc(Contender):
    """The Java transliterated to ISPC, on all the cores."""

    def __init__(self, setting: Setting, jvm: Jvm) -> None:
        super().__init__(setting)
        self._jvm = jvm

    def measure(self, workload: str) -> Sample:
        program, expected = self.setting.work.ispc_programs / workload, self._jvm.expected(workload)
        _require(workload in workloads.ISPC, "no version of this workload")
        _require(program.exists(), "not prepared")
        return _peer_sample(self.setting.run_native(program), expected, "cpu")


def create(names: Sequence[str], setting: Setting, selected: Sequence[str]) -> dict[str, Contender]:
    """The named contenders in table order, after the JVM, which always runs."""
    jvm = Jvm(setting)
    contenders: dict[str, Contender] = {JVM: jvm}
    for name in (name for name in NAMES if name in names and name != JVM):
        if name == APARAPI:
            contenders[name] = Aparapi(setting, jvm)
        elif name == CUDA_C:
            contenders[name] = CudaC(setting, jvm, selected)
        elif name == ISPC:
            contenders[name] = Ispc(setting, jvm)
        else:
            contenders[name] = Bromo(setting, jvm, name.removeprefix("bromo-"))
    return contenders
