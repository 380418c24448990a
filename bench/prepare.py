"""Fills the work folder with everything that needs a JDK, Maven, ISPC or the network."""

import os
import shutil
import sys
import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import harness
import ispc_build
import machine
import workloads


@dataclass(frozen=True)
class WorkFolder:
    """The layout of the work folder, which may be copied to another machine."""

    root: Path

    @property
    def classes(self) -> Path:
        """The compiled workloads."""
        return self.root / "classes"

    @property
    def aparapi_classes(self) -> Path:
        """The compiled Aparapi versions."""
        return self.root / "aparapi"

    @property
    def ispc_programs(self) -> Path:
        """The linked ISPC versions."""
        return self.root / "ispc"

    @property
    def lib(self) -> Path:
        """Aparapi's jars, and an OpenCL loader for hosts that lack one."""
        return self.root / "lib"

    def aparapi_classpath(self) -> str:
        """The class path of the Aparapi versions, which call the workloads' own code."""
        return os.pathsep.join(map(str, [self.aparapi_classes, self.classes, *sorted(self.lib.glob("*.jar"))]))


def _drop_other_platforms(jar: Path) -> None:
    """Takes Aparapi's native jar from 19 MB to 1 MB, so that the folder travels easily."""
    with zipfile.ZipFile(jar) as archive:
        kept = {name: archive.read(name) for name in archive.namelist()
                if name.startswith(("com/", "META-INF/")) or name.endswith("_x86_64.so")}
    with zipfile.ZipFile(jar, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in kept.items():
            archive.writestr(name, data)


def fetch(pom: Path, folder: Path, *flags: str) -> None:
    """Copies the jars that a POM names into a folder."""
    harness.execute(["mvn", "--quiet", "--batch-mode", "--file", pom, "dependency:copy-dependencies",
                     f"-DoutputDirectory={folder}", *flags], timeout=600)


def _prepare_aparapi(work: WorkFolder) -> None:
    fetch(workloads.BENCH / "pom.xml", work.lib)
    for jar in work.lib.glob("aparapi-jni-*.jar"):
        _drop_other_platforms(jar)
    if loader := machine.opencl_loader():
        shutil.copy(loader, work.lib)
    # Aparapi decompiles bytecode, and is surest of it with the tables of local variables.
    flags = ["-g", "-Xlint:all", "-Werror", "-cp", work.aparapi_classpath()]
    harness.compile_java((workloads.BENCH / "aparapi").glob("*.java"), work.aparapi_classes, flags)


def _prepare_ispc(work: WorkFolder, selected: Sequence[str]) -> None:
    ispc = ispc_build.compiler()
    if not ispc:
        print("ISPC is not prepared: there is no ispc, and make needs micromamba to install it", file=sys.stderr)
        return
    work.ispc_programs.mkdir()
    with ThreadPoolExecutor(machine.cores()) as pool:
        for build in [pool.submit(ispc_build.build, ispc, name, work.ispc_programs / name) for name in selected]:
            build.result()


def prepare(work: WorkFolder, with_aparapi: bool, for_ispc: Sequence[str]) -> None:
    """Compiles the workloads, fetches Aparapi, and builds the ISPC versions of the workloads in `for_ispc`.

    The other contenders run even if Aparapi cannot be fetched, or ISPC is not installed.
    """
    for stale in (work.classes, work.aparapi_classes, work.ispc_programs, work.lib):
        shutil.rmtree(stale, ignore_errors=True)
    harness.compile_cases(workloads.SOURCES.values(), work.classes)
    if with_aparapi:
        try:
            _prepare_aparapi(work)
        except harness.Failure as failure:
            print(f"Aparapi is not prepared: {failure}", file=sys.stderr)
    if translated := [name for name in for_ispc if name in workloads.ISPC]:
        _prepare_ispc(work, translated)
