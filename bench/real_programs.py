"""Finds the programs that real.py runs, and keeps them in a folder that may be copied to another machine."""

import json
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import harness
from prepare import WorkFolder, fetch

REAL = Path(__file__).resolve().parent / "real"
DRIVERS = REAL / "drivers"
# What the agent needs, and what most libraries take for granted.
BASE_MODULES = ["java.base", "java.instrument", "java.logging", "java.management", "jdk.unsupported"]


@dataclass(frozen=True)
class Program:
    """A main class that prints through Check.java, with what its source's header says."""

    name: str
    libraries: list[str]
    modules: list[str]
    threads: str | None
    methods: str | None


def _listed(source: Path, key: str) -> list[str]:
    value = harness.header(source, key)
    return value.split(",") if value else []


def _describe(source: Path) -> Program:
    return Program(source.stem, _listed(source, "libraries"), _listed(source, "needs"),
                   harness.header(source, "threads"), harness.header(source, "methods"))


def find(folders: Iterable[Path]) -> dict[str, Path]:
    """The sources in the folders that have a main method, by class."""
    found: dict[str, Path] = {}
    for folder in folders:
        sources = [source for source in sorted(folder.glob("*.java")) if "void main(" in source.read_text()]
        if not sources:
            raise harness.Failure(f"{folder} holds no Java program")
        for source in sources:
            if found.setdefault(source.stem, source) != source:
                raise harness.Failure(f"{found[source.stem]} and {source} have the same name")
    return found


def select(names: Iterable[str], prefixes: Sequence[str]) -> list[str]:
    """The names that start with one of the prefixes, or all of them if there is none."""
    names = list(names)
    for prefix in prefixes:
        if not any(name.startswith(prefix) for name in names):
            raise harness.Failure(f"no program's name starts with '{prefix}': there are {', '.join(names)}")
    return [name for name in names if not prefixes or name.startswith(tuple(prefixes))]


def module_flags(programs: Iterable[Program]) -> list[str]:
    """The flags, for javac or java, that resolve the modules which are not resolved by default."""
    return sorted({f"--add-modules={module}" for program in programs for module in program.modules
                   if module.startswith("jdk.incubator.")})


class Folder(WorkFolder):
    """Compiled programs, their libraries, and perhaps a Java runtime."""

    @property
    def manifest(self) -> Path:
        """The programs' descriptions. It is written last, so a folder that has it is complete."""
        return self.root / "programs.json"

    @property
    def runtime(self) -> Path:
        """The packed Java runtime."""
        return self.root / "runtime.tar.xz"

    def classpath(self, programs: Iterable[Program]) -> str:
        """The classes, and only those libraries that the programs list."""
        jars = dict.fromkeys(self.lib / f"{name}.jar" for program in programs for name in program.libraries)
        return os.pathsep.join(map(str, [self.classes, *jars]))

    def programs(self) -> dict[str, Program]:
        """The programs that the folder was prepared for, by name."""
        if not self.manifest.exists():
            raise harness.Failure(f"{self.root} is not prepared: run with --prepare first")
        return {fields["name"]: Program(**fields) for fields in json.loads(self.manifest.read_text())}

    def megabytes(self) -> float:
        """The size of all its files."""
        return sum(path.stat().st_size for path in self.root.rglob("*") if path.is_file()) / 1e6

    def java(self, scratch: Path) -> str:
        """The folder's own runtime, unpacked into `scratch`, or else the one on the path."""
        if not self.runtime.exists():
            return "java"
        shutil.unpack_archive(self.runtime, scratch)
        return str(scratch / "runtime/bin/java")

    def _pack_runtime(self, jdk: Path, programs: Iterable[Program]) -> None:
        modules = {*BASE_MODULES, *(module for program in programs for module in program.modules)}
        with tempfile.TemporaryDirectory() as scratch:
            image = Path(scratch, "runtime")
            harness.execute([jdk / "bin/jlink", "--strip-debug", "--no-header-files", "--no-man-pages",
                             f"--add-modules={','.join(sorted(modules))}", "--output", image], timeout=600)
            # A JDK comes with this archive of classes, and starts more slowly without it.
            harness.execute([image / "bin/java", "-Xshare:dump"])
            with tarfile.open(self.runtime, "w:xz", dereference=True) as archive:
                archive.add(image, image.name)

    def fill(self, sources: Sequence[Path], jdk: Path | None) -> None:
        """Does all that needs a JDK, Maven or the network. With `jdk`, it also packs a runtime made from that."""
        for file in (self.manifest, self.runtime):
            file.unlink(missing_ok=True)
        for folder in (self.classes, self.lib):
            shutil.rmtree(folder, ignore_errors=True)
        programs = [_describe(source) for source in sources]
        if libraries := sorted({name for program in programs for name in program.libraries}):
            fetch(REAL / "pom.xml", self.lib, "-Dmdep.stripVersion", f"-DincludeArtifactIds={','.join(libraries)}")
        # The source path lets javac find the classes that programs share.
        shared = os.pathsep.join(sorted({str(source.parent) for source in sources}))
        harness.compile_cases(sources, self.classes,
                              ["-proc:none", "-cp", self.classpath(programs), "-sourcepath", shared,
                               *module_flags(programs)])
        if jdk:
            self._pack_runtime(jdk, programs)
        self.manifest.write_text(json.dumps(list(map(asdict, programs)), indent=1) + "\n")
