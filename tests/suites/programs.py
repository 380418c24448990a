"""The suites that are programs of their own: the Math check, the fuzzer, the libraries and the demo."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import harness
from suites.core import PROGRAMS, Context, Jdk, Skip, Test, need_device, require, require_match, run

TESTS = harness.ROOT / "tests"
# What the tests call them, how many there are, and the generator's flags.
STREAM_PROGRAMS: list[tuple[str, int, list[str]]] = [
    ("programs", 300, []), ("spellings", 210, ["--spellings"]), ("unnamed nests", 150, ["--found"])]
# By device: how many whole programs, and how many of them share a JVM and its flags. PoCL compiles slowly.
WHOLE_PROGRAMS = {"cpu": (70, 10), "opencl": (12, 6), "auto": (12, 6), "cuda": (70, 10)}


def _judge_math(context: Context, jdk: Jdk, flags: list[str], mode: str) -> None:
    classes = context.classes(TESTS / "math/MathSamples.java")
    samples = run([jdk.java, *flags, "-cp", f"{classes}:{harness.JAR}", "MathSamples", mode]).stdout
    run([PROGRAMS / "mpfr-check"], stdin=samples, timeout=300)


def _judge_math_on(context: Context, jdk: Jdk, device: str) -> None:
    need_device(device)
    report = context.new_folder() / "report.json"
    _judge_math(context, jdk, context.agent(device=device, report=report), "stream")
    harness.require_offload(harness.read_report(report), device, timed=True)


def math_tests(context: Context) -> Iterator[Test]:
    """The Math functions against MPFR."""
    yield Test("the substitutions on the JVM", partial(_judge_math, context, context.jdks[-1], [], "direct"))
    for jdk in context.jdks:
        for device in ("cpu", "cuda"):
            yield Test(f"streams on {device}, {jdk}", partial(_judge_math_on, context, jdk, device))


def _fuzz_whole(jdk: Jdk, device: str) -> None:
    need_device(device)
    count, batch = WHOLE_PROGRAMS[device]
    run([sys.executable, TESTS / "fuzz/fuzz.py", f"--jar={harness.JAR}", f"--java={jdk.java}", f"--device={device}",
         "--whole", "--vary", f"--count={count}", f"--batch={batch}", "--no-shrink"], timeout=600)


def fuzz_tests(context: Context) -> Iterator[Test]:
    """Seeded random programs, shared out among the JDKs."""
    for what, total, flags in STREAM_PROGRAMS:
        share = total // len(context.jdks)
        for index, jdk in enumerate(context.jdks):
            command = [sys.executable, str(TESTS / "fuzz/fuzz.py"), f"--jar={harness.JAR}", f"--java={jdk.java}",
                       "--device=cpu", *flags, f"--seed={index * share}", f"--count={share}", "--no-shrink"]
            yield Test(f"{share} {what} from seed {index * share} on cpu, {jdk}", partial(run, command, timeout=600))
    for index, (device, (count, _)) in enumerate(WHOLE_PROGRAMS.items()):
        jdk = context.jdks[index % len(context.jdks)]
        yield Test(f"{count} whole programs on {device}, {jdk}", partial(_fuzz_whole, jdk, device))


def _run_libraries(context: Context, jdk: Jdk, device: str) -> None:
    script = TESTS / "libraries/run.py"
    if not script.exists():
        raise Skip("there is no tests/libraries/run.py")
    need_device(device)

    def prepare() -> Path:
        folder = context.new_folder()
        run([sys.executable, script, f"--prepare={folder}"], timeout=600)
        return folder

    run([sys.executable, script, f"--prepared={context.once(script, prepare)}", f"--java={jdk.java}",
         f"--device={device}"], timeout=600, env=context.cache_env)


def library_tests(context: Context) -> Iterator[Test]:
    """Published libraries under the agent."""
    for jdk in context.jdks:
        for device in ("cpu", "cuda"):
            yield Test(f"on {device}, {jdk}", partial(_run_libraries, context, jdk, device))


def _run_demo(context: Context) -> None:
    picture = harness.ROOT / "build/demo/fractal.png"
    picture.unlink(missing_ok=True)
    printed = run([sys.executable, harness.ROOT / "demo/run.py"], timeout=300, env=context.cache_env).stdout
    require_match(r"checksum: +\S+ in both runs", printed, "the output")
    require(picture.exists() and picture.read_bytes().startswith(b"\x89PNG"), f"{picture} is not a picture")


def demo_tests(context: Context) -> Iterator[Test]:
    """What `make demo` runs."""
    yield Test("ends well and writes its picture", partial(_run_demo, context))
