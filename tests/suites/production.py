"""Installation, other people's programs, and the runs that look for crashes: briefly, or at their full length."""

import os
import platform
import re
import shutil
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import harness
from suites.core import Context, Jdk, Skip, Test, need_device, require, require_equal, require_match, run
from suites.faults import PROGRAMS, programs

LARGEST_JAR = 25_000_000
LONGEST_WAIT_MS = 50
OLDEST_GLIBC_MINOR = 34


def _jar_is_complete() -> None:
    require(harness.JAR.stat().st_size < LARGEST_JAR, f"the jar has {harness.JAR.stat().st_size} bytes")
    with zipfile.ZipFile(harness.JAR) as jar:
        notices = " ".join(name for name in jar.namelist() if name.startswith("META-INF/licenses/"))
    for library in ("llvm", "jansson", "xxhash", "zstd", "zlib", "libstdc"):
        require_match(library, notices, "the licences")
    for native in (harness.ROOT / "build/stored/dev/bromo/native").glob("*.so"):
        needed = set(re.findall(r"NEEDED\s+(\S+)", run(["objdump", "--private-headers", native]).stdout))
        require(needed <= {"libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2"}, f"{native.name} needs {needed}")


def _needs_only_the_oldest_glibc() -> None:
    if tuple(map(int, platform.libc_ver()[1].split("."))) > (2, 36):
        raise Skip("this glibc's headers ask for its own newer functions")
    for native in (harness.ROOT / "build/stored/dev/bromo/native").glob("*.so"):
        newest = max(map(int, re.findall(r"GLIBC_2\.(\d+)", run(["objdump", "--private-headers", native]).stdout)))
        require(newest <= OLDEST_GLIBC_MINOR, f"{native.name} needs glibc 2.{newest}")


def _installs(context: Context) -> None:
    prefix, project = context.new_folder() / "a prefix", context.new_folder() / "project"
    # A repository of the test's own, so that the user's keeps whatever Bromo it has.
    repository = harness.ROOT / "build/tests/repository"
    shutil.rmtree(repository / "dev/bromo", ignore_errors=True)
    maven = f"-Dmaven.repo.local={repository}"
    run(["make", "--old-file=all", "install", f"PREFIX={prefix}", f"MAVEN={maven}"], timeout=600)
    jar, javadoc, sources = (repository / f"dev/bromo/bromo/0.1.0/bromo-0.1.0{kind}.jar" for kind in ("", "-javadoc",
                                                                                                      "-sources"))
    require("dev/bromo/Accelerator.html" in zipfile.ZipFile(javadoc).namelist(), "the Javadoc lacks Accelerator")
    require("dev/bromo/Accelerator.java" in zipfile.ZipFile(sources).namelist(), "the sources lack Accelerator")
    require_equal(run([prefix / "bin/bromo", "run", "-cp", programs(context), "Mixed"], env=context.cache_env).stdout,
                  "right\n", "the output of bromo run")
    shutil.copytree(PROGRAMS / "project", project)
    # Maven is itself a program that must not mind the agent.
    run(["mvn", "--quiet", "--batch-mode", maven, "--file", project / "pom.xml", "compiler:compile"], timeout=600,
        env={"MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} -javaagent:{jar}", **context.cache_env})
    path = f"{jar}:{project / 'target/classes'}"
    for jdk in context.jdks:
        for start in (["--enable-native-access=ALL-UNNAMED", "-cp", path, "app.Main"],
                      ["--enable-native-access=dev.bromo", "-p", path, "-m", "app/app.Main"]):
            done = run([jdk.java, "-Dbromo.device=cpu", f"-Dbromo.report={project / 'report'}", *start],
                       env=context.cache_env)
            require_equal(done.stdout + done.stderr, "true\n332833500\n81\n", f"the output of {start[1]} on {jdk}")
            require_equal(harness.launches(harness.read_report(project / "report")), {"cpu": 2}, "the launches")


def _spark(context: Context) -> None:
    log = context.new_folder() / "log"
    done = run([harness.ROOT / "examples/spark/run.py", "--records=200",
                f"--flags=-Dbromo.device=cpu -Dbromo.log={log}"],
               timeout=900, env=context.cache_env)
    require_match(r"result [1-9]", done.stdout, "the output")
    require_equal(len(re.findall(r"RiskJob.java:\d+: ran 200000 items on cpu", log.read_text())), 4, "launches")


def _sweep(context: Context, jdk: Jdk, every: int) -> None:
    classes = context.new_folder()
    harness.compile_java(list(PROGRAMS.glob("dev/bromo/*.java")), classes,
                         ["--patch-module", f"java.base={harness.ROOT / 'build/glue'}", "-cp", str(harness.JAR)])
    flags = [flag for flag in context.agent(device="cpu") if not flag.startswith("-javaagent")]
    done = run([jdk.java, "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", *flags, "-cp",
                f"{harness.JAR}:{classes}", "dev.bromo.JavaBaseSweep", str(every), "0"], timeout=100 + 7000 / every)
    require_match(r"\b[1-9]\d+ compiled, \d+ declined, 0 failed", done.stdout, "the output")


def _fuzz(context: Context, parser: str, inputs: int) -> None:
    corpus = context.new_folder()
    seeds = programs(context).glob("*.class") if parser == "class_file" else (harness.ROOT / "tests/ir").glob("*.ir")
    for seed in [*seeds, *(harness.ROOT / "tests/parsers").glob(f"{parser}-*")]:
        shutil.copy(seed, corpus)
    run([harness.ROOT / f"build/tests/fuzz-{parser}", "-seed=1", f"-runs={inputs}", "-max_len=4096", "-timeout=60",
         "-verbosity=0", f"-artifact_prefix={harness.ROOT / 'build/tests'}/", corpus], timeout=100 + inputs / 1000)


def _longest_wait_ms(log: Path) -> float:
    """How long a collection was held up by critical sections, by the JVM's own log."""
    longest, since = 0.0, None
    for seconds, text in re.findall(r"^\[([\d.]+)s\] (.*)", log.read_text(), re.MULTILINE):
        if text.startswith("Setting _needs_gc") and since is None:
            since = float(seconds)
        elif text.startswith("Performing GC after exiting") and since is not None:
            longest, since = max(longest, float(seconds) - since), None
    return 1000 * longest


def _soak(context: Context, device: str, seconds: int) -> None:
    need_device(device)
    log = context.new_folder() / "gc.log"
    done = run([context.jdks[0].java, "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch",
                f"-Xlog:gc+jni=debug:{log}:uptime:filecount=0",
                *context.agent(device=device), "-cp", programs(context), "Soak", str(seconds)], timeout=100 + seconds)
    require_match(r"\Arounds [1-9]", done.stdout, "the output")
    # A short run is still warming up, and shares its machine with the other tests.
    if seconds >= 300:
        resident = [int(word) for word in done.stdout.split()[3:]]
        require(max(resident[15:]) < 1.03 * max(resident[5:15]), f"resident memory keeps growing: {resident}")
        require(_longest_wait_ms(log) <= LONGEST_WAIT_MS, f"a collection waited for {_longest_wait_ms(log):.0f} ms")


def tests(context: Context) -> Iterator[Test]:
    """What fits in every run."""
    yield Test("the jar is small, and has its licences", _jar_is_complete)
    yield Test("the jar runs on glibc 2.34", _needs_only_the_oldest_glibc)
    yield Test("an installed Bromo serves a Maven project", partial(_installs, context))
    yield Test("Spark's executors offload", partial(_spark, context))
    yield Test("16 threads launch under collector pressure", partial(_soak, context, "cpu", 6))
    for jdk in context.jdks:
        yield Test(f"a sample of java.base compiles or declines, {jdk}", partial(_sweep, context, jdk, 101))
    for parser in ("class_file", "ir"):
        yield Test(f"the {parser} parser takes any input", partial(_fuzz, context, parser, 50_000))


def long_tests(context: Context) -> Iterator[Test]:
    """The same at full length."""
    yield Test("ten minutes of launches on cpu", partial(_soak, context, "cpu", 600))
    yield Test("five minutes of launches on cuda", partial(_soak, context, "cuda", 300))
    for jdk in context.jdks:
        yield Test(f"all of java.base compiles or declines, {jdk}", partial(_sweep, context, jdk, 1))
    for parser in ("class_file", "ir"):
        yield Test(f"the {parser} parser takes ten million inputs", partial(_fuzz, context, parser, 10_000_000))
