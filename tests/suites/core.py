"""What the suites share: tests, commands with time limits, the machine's JDKs, and a temporary folder."""

import ctypes
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import harness
from harness import Failure

T = TypeVar("T")
Command = Sequence[str | Path]
Done = subprocess.CompletedProcess[str]

PROGRAMS = harness.ROOT / "build/tests"
OLDEST_JDK = 17
MOST_LINES_SHOWN = 60


class Skip(Exception):
    """The machine lacks what a test needs."""


@dataclass(frozen=True)
class Test:
    """`run` raises Failure or Skip, or else has passed. Each command that it starts has a time limit."""

    name: str
    run: Callable[[], object]


@dataclass(frozen=True, order=True)
class Jdk:
    """An installed JDK."""

    version: int
    java: Path

    def __str__(self) -> str:
        return f"JDK {self.version}"


def require(holds: object, complaint: str) -> None:
    """Fails the test unless `holds`."""
    if not holds:
        raise Failure(complaint)


def require_equal(actual: object, expected: object, what: str) -> None:
    """Fails the test unless the two are equal."""
    require(actual == expected, f"{what}: {actual!r}, not {expected!r}")


def require_match(pattern: str, text: str | None, what: str) -> None:
    """Fails the test unless `pattern` is found in `text`."""
    require(text and re.search(pattern, text), f"{what} lacks /{pattern}/: {text!r:.500}")


def run(command: Command, *, status: int | None = 0, timeout: float = 120, env: Mapping[str, str] | None = None,
        stdin: str = "") -> Done:
    """Runs a command with `env` added to the environment. It must exit with `status`, unless that is None."""
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", errors="replace",
                              timeout=timeout, env={**os.environ, **(env or {})})
    except subprocess.TimeoutExpired:
        raise Failure(f"timed out after {timeout:g} s: {' '.join(map(str, command))}") from None
    except OSError as error:
        raise Failure(f"cannot start {command[0]}: {error.strerror}") from None
    if status is not None and done.returncode != status:
        lines = done.stderr.splitlines()[:MOST_LINES_SHOWN] + done.stdout.splitlines()[:MOST_LINES_SHOWN]
        raise Failure("\n".join([f"{Path(command[0]).name} exited with {done.returncode}, not {status}", *lines]))
    return done


def find_jdks() -> list[Jdk]:
    """One JDK for each feature release that Bromo supports, oldest first."""
    candidates = [shutil.which("java"), Path(os.environ.get("JAVA_HOME", "")) / "bin/java",
                  *sorted(Path("/usr/lib/jvm").glob("*/bin/java")), harness.ROOT / "build/jdk-21/bin/java"]
    found: dict[int, Jdk] = {}
    for java in dict.fromkeys(Path(path).resolve() for path in candidates if path and os.access(path, os.X_OK)):
        banner = re.search(r'version "(\d+)', run([java, "-version"], status=None).stderr)
        if banner and (version := int(banner[1])) >= OLDEST_JDK:
            found.setdefault(version, Jdk(version, java))
    require(found, f"found no JDK of version {OLDEST_JDK} or later")
    return sorted(found.values())


@cache
def has_cuda_driver() -> bool:
    """Whether NVIDIA's driver is installed, with or without a GPU."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


@cache
def has_gpu() -> bool:
    """Asks the driver rather than Bromo, so that a broken cuda device fails its tests instead of skipping them."""
    return has_cuda_driver() and bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)


def need_device(device: str) -> None:
    """Skips the test if the machine lacks the device."""
    if device == "cuda" and not has_gpu():
        raise Skip("no NVIDIA GPU")


class Context:
    """The state of one run, which tests use from several threads."""

    def __init__(self, folder: Path) -> None:
        self.jdks = find_jdks()
        self._folder = folder
        self._locks: dict[Hashable, threading.Lock] = {}
        self._results: dict[Hashable, object] = {}
        # For the scripts that start JVMs of their own.
        self.cache_env = {"XDG_CACHE_HOME": str(folder)}

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gave, or raised, the first time that `key` was asked for."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._results:
                try:
                    self._results[key] = compute()
                except (Failure, Skip) as error:
                    self._results[key] = error
        if isinstance(result := self._results[key], Exception):
            raise result
        return cast(T, result)

    def new_folder(self) -> Path:
        """An empty folder that lasts until the run ends."""
        return Path(tempfile.mkdtemp(dir=self._folder))

    def classes(self, *sources: Path) -> Path:
        """The folder that holds these sources compiled."""
        def compile_them() -> Path:
            folder = self.new_folder()
            harness.compile_java(sources, folder, ["-encoding", "UTF-8"])
            return folder

        return self.once(sources, compile_them)

    def case_classes(self, source: Path, jdk: Jdk) -> Path:
        """The folder that holds a case compiled, with its neighbours. An incubating module differs between JDKs, and
        JDK 17 lacks later APIs, so the JDK that runs a case that needs either also compiles it."""
        sources = [harness.CASES / "Check.java", *sorted(source.parent.glob("*.java"))]
        if not (flags := harness.module_flags(source)) and not harness.header(source, "since"):
            return self.classes(*sources)
        if harness.uses_preview(source, jdk.version):
            flags += ["--enable-preview", "-source", str(jdk.version)]

        def compile_them() -> Path:
            folder = self.new_folder()
            suited = [path for path in sources if harness.suits(path, jdk.version)]
            harness.execute([jdk.java.with_name("javac"), *flags, "-d", folder, *suited])
            return folder

        return self.once((source.parent, jdk), compile_them)

    def agent(self, **properties: str | Path) -> list[str]:
        """The JVM flags that turn Bromo on with these bromo.* properties."""
        properties.setdefault("cache", self._folder / "bromo")
        return [harness.NATIVE_ACCESS, f"-javaagent:{harness.JAR}",
                *(f"-Dbromo.{name}={value}" for name, value in properties.items())]

    def need_flags(self, jdk: Jdk, flags: Sequence[str]) -> None:
        """Skips the test if the JDK refuses the flags, as a build without Shenandoah does, or warns of them."""
        def complaint() -> str:
            done = run([jdk.java, *flags, "--version"], status=None)
            return done.stderr.strip().partition("\n")[0] or ("it does not start" if done.returncode else "")

        if flags and (why := self.once((jdk, *flags), complaint)):
            raise Skip(f"{jdk} does not take {' '.join(flags)}: {why}")
