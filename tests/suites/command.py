"""The bromo command, as a user meets it."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import harness
from suites import methods, targets
from suites.core import Context, Done, Skip, Test, require, require_equal, require_match, run

BROMO = harness.ROOT / "build/bromo"


def _bromo(context: Context, *words: str | Path, status: int = 0, env: Mapping[str, str] | None = None) -> Done:
    home = {"JAVA_HOME": str(context.jdks[-1].java.parents[1])}
    return run([BROMO, *words], status=status, env={**context.cache_env, **home, **(env or {})})


def _compile(context: Context, target: str, method: str, *words: str | Path, status: int = 0,
             env: Mapping[str, str] | None = None) -> Done:
    return _bromo(context, "compile", "-cp", targets.classes(context), "--target", target, *words, f"Methods::{method}",
                  status=status, env=env)


def _no_devices(context: Context) -> dict[str, str]:
    return {"OCL_ICD_VENDORS": str(context.new_folder()), "PATH": str(context.new_folder())}


def compiles_for_each_target_without_a_device(context: Context) -> None:
    folder = context.new_folder()
    for target in ("ptx", "x86", "opencl", "hsail"):
        _compile(context, target, "objects", "-o", folder / target, env=_no_devices(context))
    require_match(r"\.entry run\(", (folder / "ptx").read_text(), "the PTX")
    require_match(r"\bvmul[ps]d\b", run(["objdump", "-D", "-bbinary", "-mi386:x86-64", folder / "x86"]).stdout,
                  "the machine code")
    run(["clang-19", "-x", "cl", "-cl-std=CL1.2", "-fsyntax-only", "-Werror", folder / "opencl"])
    run(["HSAILasm", folder / "hsail", "-o", folder / "brig"])


def compiles_a_kernel_with_groups(context: Context) -> None:
    for target, pattern in (("ptx", r"\.shared .*\[256\].*bar\.sync"),
                            ("hsail", r"group_f32 %array\d+\[64\].*barrier;"),
                            ("opencl", r"reqd_work_group_size\(64,.*local float array\d+\[64\].*barrier\(")):
        require_match(f"(?s){pattern}", _compile(context, target, "mirror", "--group", "64").stdout, target)
    require_match(r"reqd_work_group_size\(32,", _compile(context, "opencl", "mirror", "--group", "8x4").stdout, "8x4")
    require_match(r"\Abromo: .*1024.*\n\Z", _compile(context, "x86", "mirror", "--group", "2048", status=1).stderr,
                  "the error")


def gives_code_alone_on_standard_output(context: Context) -> None:
    done = _compile(context, "x86", "objects", "--listing")
    require_match(r"\Adefine i32 @run", done.stdout, "standard output")
    require_equal(done.stderr, "initialized\n", "standard error")


def hsail_arguments_get_registers_of_their_size(context: Context) -> None:
    code = _compile(context, "hsail", "mixed").stdout
    loads = re.findall(r"ld_kernarg_(\w+) \$(.)\d+, \[%(field|data)\d+]", code)
    require_equal(sorted(loads), [("f32", "s", "field"), ("f64", "d", "field"), ("u32", "s", "field"),
                                  ("u64", "d", "data"), ("u64", "d", "field")], "the arguments")
    require("%reference" not in code, "it takes a reference, which only a null check could need")


def keeps_every_bounds_check(context: Context) -> None:
    code = _compile(context, "opencl", "saxpy").stdout
    require_equal(len(re.findall(r"< as_uint\(min_length", code)), 2, "the checks")


def says_why_a_method_does_not_compile(context: Context) -> None:
    for method, why in (("absent", "has no method absent"), ("noIndex", "take the int index last"),
                        ("overloaded", r"one of overloaded\(int\[],int\), overloaded\(long\[],int\)"),
                        ("prints", r"println, in Methods.prints \(Methods.java:\d+\)"),
                        ("unknownClass", "java.util.List")):
        require_match(rf"\Abromo: .*{why}.*\n\Z", _compile(context, "hsail", method, status=1).stderr, "the error")
    require_match("there is no class Absent", _bromo(context, "compile", "--target=ptx", "Absent::m", status=1).stderr,
                  "the error")
    require_match("cannot write", _compile(context, "hsail", "overloaded(long[], int)", "-o", context.new_folder(),
                                           status=1).stderr, "the error")
    require_match("goes back to the JVM.*println", _compile(context, "hsail", "printsRarely").stderr, "the note")


def shows_the_code_so_far_when_generation_fails(context: Context) -> None:
    cache = {"XDG_CACHE_HOME": str(context.new_folder())}
    for _ in ("unpacks", "checks and stamps"):
        _compile(context, "ptx", "mixed", env=cache)
    helper = next(Path(cache["XDG_CACHE_HOME"]).glob("bromo/*-bromo-llvm"))
    # Damage that leaves the size and the time alone goes unseen, so the helper does not start.
    before = helper.stat()
    helper.unlink()
    helper.write_bytes(bytes(before.st_size))
    helper.chmod(before.st_mode)
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    require_match(r"cannot compile for ptx: .*\nThe code so far:\ndefine ptx_kernel",
                  _compile(context, "ptx", "saxpy", status=1, env=cache).stderr, "the error")


def has_help_a_version_and_exit_codes(context: Context) -> None:
    require_match(r"\Abromo \d+\.\d+\.\d+\n\Z", _bromo(context, "--version").stdout, "the version")
    commands = re.findall(r"^  (\w+) ", _bromo(context, "--help").stdout, re.MULTILINE)
    require_equal(commands, ["run", "explain", "devices", "compile"], "the commands")
    for name in commands:
        require_match(f"^usage: bromo {name}", _bromo(context, name, "--help").stdout, "the help")
    for line in ("", "build", "run", "explain", "devices all", "compile A::b", "compile --target vax A::b",
                 "compile --target ptx A", "compile --frob", "compile A::b --target", "explain -Dbromo.report=r A",
                 "compile --target ptx --group 4x A::b"):
        require_match(r"\Abromo: .*--help\)\n\Z", _bromo(context, *line.split(), status=2).stderr, f"'{line}'")
    for name in ("run", "explain"):
        require_match(r"\Abromo: .*install JDK.*\n\Z",
                      _bromo(context, name, "A", status=127, env={"JAVA_HOME": str(context.new_folder())}).stderr, name)
    alone = Path(shutil.copy(BROMO, context.new_folder()))
    require_match("cannot read .*bromo.jar", run([alone, "run", "A"], status=1).stderr, "the error")


def lists_devices_and_what_is_missing(context: Context) -> None:
    require_match(r"(?s)opencl +ready.*opencl:\d+ +Portable Computing Language: .*hsail +ready; auto never",
                  _bromo(context, "devices").stdout, "the list")
    require_match(r"opencl +missing: .*install.*\nhsail +missing: .*install",
                  _bromo(context, "devices", env=_no_devices(context)).stdout, "the list")


def _agent_classes(context: Context) -> Path:
    return context.classes(*sorted((harness.ROOT / "tests/agent").glob("*.java")))


def runs_a_program_under_the_agent(context: Context) -> None:
    report = context.new_folder() / "report.json"
    done = _bromo(context, "run", "-Dbromo.device=cpu", f"-Dbromo.report={report}", "-cp", _agent_classes(context),
                  "Squares", "7", status=7)
    require_equal(done.stdout + done.stderr, "332833500\n", "the output")
    require_equal(harness.launches(harness.read_report(report)), {"cpu": 3}, "the launches")


def explains_each_site(context: Context) -> None:
    scratch = context.new_folder()
    explain = partial(_bromo, context, "explain", "-cp", _agent_classes(context), env={"TMPDIR": str(scratch)})
    done = explain("-Dbromo.device=cpu", "Squares", "7", status=7)
    require_equal(done.stdout, "332833500\n", "standard output")
    require_match(r"Squares.java:\d+\n  launches 3 on cpu\n  each +[\d.]+ ms on cpu, for 1000 elements\n"
                  r"  items +3000 on devices, of which 0 .*\n"
                  r"  time +compile (?!0\.0 )[\d.]+ ms, copy [\d.]+ ms, kernel [\d.]+ ms\n",
                  done.stderr, "the explanation")
    require_match(r"launches 3 on jvm\n.*\n  blocked +bromo.exclude .*\n  remedy +take it out",
                  explain("-Dbromo.device=cpu", "-Dbromo.exclude=Squares", "Squares").stderr, "the explanation")
    require_match("launches 3 on jvm\n.*\n  why ", explain("-Dbromo.device=jvm", "Squares").stderr, "the explanation")
    require_equal(list(scratch.iterdir()), [], "the files left behind")


def explain_ends_with_a_verdict(context: Context) -> None:
    explain = partial(_bromo, context, "explain", f"-Dbromo.cache={context.new_folder()}",
                      "-cp", _agent_classes(context))
    explain("Placed", "orbits")
    require_match(r"each +[\d.]+ ms on jvm, [\d.]+ ms on cpu, for 400000 elements\n  saved +[\d.]+ ms\n(?s:.*)"
                  r"\nThe program ran for [\d.]+ s.* Bromo saved it about [\d.]+ s, most of that at Placed.java:\d+",
                  explain("Placed", "orbits").stderr, "the explanation")
    require_match(r"stages +on the JVM: filter, flatMap, find\n(?s:.*)Nothing ran on a device",
                  explain("Placed", "stages").stderr, "the explanation")


def explains_sequential_loops(context: Context) -> None:
    said = _bromo(context, "explain", "-Dbromo.device=cpu", "-Dbromo.offload=Annotated.Inner", "-cp", harness.JAR,
                  harness.ROOT / "tests/methods/Annotated.java").stderr
    require_match(r"kernel .* ms\n(  schedule on cpu, .*\n)+"
                  r"  in order the loop in Annotated\$Inner.descend .* stays sequential", said, "descend")
    require_match(r"blocked .*accumulate .*\n  remedy +let no iteration", said, "accumulate")
    require_match(r"blocked .*floating sum.*\n  remedy +set bromo.relaxed", said, "ordered")


def explains_hot_loops(context: Context) -> None:
    said = _bromo(context, "explain", f"-Dbromo.cache={context.new_folder()}",
                  harness.ROOT / "tests/discovery/Hot.java", "product", "recurrence").stderr
    require_match(r"\d+%  Hot.java:\d+, in Hot.product\n +offloaded: saved \d+ ms\n", said, "product")
    require_match(r"\d+%  Hot.java:\d+, in Hot.recurrence\n +on the JVM: .*stays sequential: the read of .* at "
                  r"Hot.java:\d+.*\n +remedy: let no iteration", said, "recurrence")


def explains_in_the_terms_of_the_program(context: Context) -> None:
    explain = partial(_bromo, context, "explain", "-Dbromo.device=cpu")
    vectors = explain("--add-modules=jdk.incubator.vector", harness.ROOT / "tests/agent/apis/Vectors.java")
    require_match(r"blocked .*species.* varies.*, in Vectors.square .*\n  remedy +keep species", vectors.stderr,
                  "the explanation")
    require_match(r"blocked .*it calls jdk.incubator.vector.DoubleVector.toString, in Vectors", vectors.stderr,
                  "the explanation")
    require_match(r"blocked .*it calls java.util.concurrent.CompletableFuture.complete, in Completing",
                  explain("-cp", _agent_classes(context), "Completing").stderr, "the explanation")
    scratch = explain("-Dbromo.memory=12m", f"-Dlength={1 << 21}", harness.ROOT / "tests/devices/Scratch.java")
    require_match(r"blocked .*bromo.memory.*\n  remedy +raise bromo.memory", scratch.stderr, "the explanation")


def explains_foreign_memory(context: Context) -> None:
    if context.jdks[-1].version < methods.FIRST_JDK_WITH_FOREIGN_CALLS:
        raise Skip("the foreign memory API needs a later JDK")
    said = _bromo(context, "explain", "-Dbromo.device=cpu", harness.ROOT / "tests/agent/apis/Segments.java").stderr
    require_match(r"blocked .*it uses the foreign memory API, in Segments.*\n  remedy +use a segment", said,
                  "the explanation")


CHECKS: list[Callable[[Context], None]] = [
    compiles_for_each_target_without_a_device, compiles_a_kernel_with_groups, gives_code_alone_on_standard_output,
    hsail_arguments_get_registers_of_their_size, keeps_every_bounds_check, says_why_a_method_does_not_compile,
    shows_the_code_so_far_when_generation_fails, has_help_a_version_and_exit_codes, lists_devices_and_what_is_missing,
    runs_a_program_under_the_agent, explains_each_site, explains_sequential_loops, explains_in_the_terms_of_the_program,
    explains_foreign_memory, explains_hot_loops, explain_ends_with_a_verdict]


def tests(context: Context) -> Iterator[Test]:
    """Each check on the newest JDK."""
    for check in CHECKS:
        yield Test(check.__name__.replace("_", " "), partial(check, context))
