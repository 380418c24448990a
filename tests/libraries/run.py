#!/usr/bin/env python3
"""Checks that code which calls libraries from Maven Central, or is in Kotlin or Scala, offloads and matches the JVM."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cases"))

import harness  # noqa: E402

HERE = Path(__file__).resolve().parent
BUILD = harness.ROOT / "build/libraries"
JAVA_CASES = sorted(HERE.glob("*.java"))
KOTLIN_CASES = sorted(HERE.glob("*.kt"))
SCALA_CASES = sorted(HERE.glob("*.scala"))


def classpath(folder: Path) -> str:
    """The compiled cases in a prepared folder, and the jars that they run with."""
    return ":".join(map(str, [folder / "classes", *sorted((folder / "lib").glob("*.jar"))]))


def fetch(scope: str, folder: Path) -> None:
    """Copies the jars of one of pom.xml's scopes."""
    shutil.rmtree(folder, ignore_errors=True)
    harness.execute(["mvn", "--quiet", "--batch-mode", "--file", HERE / "pom.xml", "dependency:copy-dependencies",
                     f"-DincludeScope={scope}", f"-DoutputDirectory={folder}"], timeout=600)


def prepare(folder: Path) -> None:
    """Does all that needs a JDK, Maven or the network."""
    classes, compiler = folder / "classes", BUILD / "compilers"
    shutil.rmtree(classes, ignore_errors=True)
    fetch("runtime", folder / "lib")
    fetch("compile", compiler)
    harness.compile_cases(JAVA_CASES, classes, ["-cp", classpath(folder)])
    harness.execute(["java", "-XX:TieredStopAtLevel=1", "-cp", compiler / "*",
                     "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect", "-jvm-target", "17",
                     "-cp", classpath(folder), "-d", classes, *KOTLIN_CASES])
    harness.execute(["java", "-XX:TieredStopAtLevel=1", "-cp", compiler / "*", "scala.tools.nsc.Main",
                     "-cp", classpath(folder), "-d", classes, *SCALA_CASES])


def check(source: Path, folder: Path, options: argparse.Namespace) -> str:
    """Runs a case with and without Bromo, and says where its launches ran. Raises Failure if it does not pass."""
    name = source.stem
    expected = harness.run_case(name, classpath(folder), java=options.java)
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        flags = harness.agent_flags(options.jar, options.device, report, source)
        actual = harness.run_case(name, classpath(folder), flags, java=options.java)
        sites = harness.read_report(report)
    harness.compare(expected, actual)
    harness.require_quiet(expected, actual)
    # No item of these cases throws, so they are held to the standard of the timed ones.
    harness.require_offload(sites, options.device, timed=True)
    harness.require_found(source, sites)
    return harness.describe_launches(sites)


def main() -> int:
    """Prepares the cases, runs them, or both."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jar", type=Path, default=harness.JAR, help="default: build/bromo.jar")
    parser.add_argument("--java", default="java", help="the JVM that runs the cases")
    parser.add_argument("--device", default="cpu", help="value of bromo.device (default: %(default)s)")
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--prepare", type=Path, metavar="DIR", help="only leave the classes and their jars in DIR")
    step.add_argument("--prepared", type=Path, metavar="DIR", help="run those in DIR, without a JDK or Maven")
    options = parser.parse_args()
    folder = (options.prepare or options.prepared or BUILD).resolve()
    if not options.prepared:
        prepare(folder)
    failures = 0
    for source in [] if options.prepare else JAVA_CASES + KOTLIN_CASES + SCALA_CASES:
        try:
            print(f"pass {source.stem}: {check(source, folder, options)}", flush=True)
        except harness.Failure as failure:
            print(f"FAIL {source.stem}: {failure}", flush=True)
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except harness.Failure as error:
        sys.exit(f"cannot prepare the cases: {error}")
