"""The Gen back end and its simulator, checked by Intel's assembler, compiler and driver, and by PoCL."""

import os
import re
import struct
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import harness
from suites import gen_forms, targets
from suites.core import PROGRAMS, Context, Done, Test, require, require_equal, require_match, run

SOURCES = harness.ROOT / "tests/gen"
EXAMPLES = sorted((harness.ROOT / "examples/kernels").glob("*.java"))
ON_SIMULATOR = {"LD_LIBRARY_PATH": str(PROGRAMS / "simulated-gen")}
LONG_ADDRESSES = "--options=-cl-intel-greater-than-4GB-buffer-required"
CORPUS_BUILDS = {"SIMD8": ("--lanes=8", LONG_ADDRESSES), "SIMD16": ("--lanes=16", LONG_ADDRESSES), "any size": ()}
# Enough for any one instruction, and too few for most kernels, which then take SIMD8 and spill.
FEW_REGISTERS = "24"
# Nothing makes ocloc multiply a signed dword by an unsigned one.
UNCOVERED = {"mul i64 d ud"}
# Its table of types lacks these, so it says the same of ocloc's own division and root.
FALSE_WARNING = re.compile(r"line \S+ warning: invalid operand type combination for instruction\n"
                           r".* math\.(invm|rsqtm) .*:df\n *\^\n")


def _java(context: Context, *words: str | Path, env: Mapping[str, str] | None = None) -> Done:
    folders = [targets.compiled(context, folder) for folder in (SOURCES, targets.SOURCES, EXAMPLES[0].parent)]
    class_path = ":".join(map(str, [*folders, harness.JAR]))
    return run([context.jdks[-1].java, harness.NATIVE_ACCESS, "-cp", class_path, *words], env=env)


def _code_of(zebin: bytes) -> bytes:
    """Bromo's zebins have the code as their first section."""
    table, = struct.unpack_from("<Q", zebin, 0x28)
    offset, size = struct.unpack_from("<QQ", zebin, table + 64 + 0x18)
    return zebin[offset:offset + size]


def _check_kernel(listing: Path, zebin: Path) -> None:
    assembled = listing.with_suffix(".bin")
    done = run(["iga64", "-a", "-p=9", "-Wall", listing, "-o", assembled])
    require_equal(FALSE_WARNING.sub("", done.stdout + done.stderr), "", f"iga64's warnings about {listing.name}")
    code = _code_of(zebin.read_bytes())
    require(assembled.read_bytes().ljust(len(code), b"\0") == code, f"iga64 makes other bytes of {listing.name}")
    require_match("Binary is VALID", run(["ocloc", "validate", "-file", zebin]).stdout, f"ocloc on {zebin.name}")


def _check_kernels(folder: Path) -> set[str]:
    """Gives the forms in the kernels that were dumped there."""
    listings = sorted(folder.glob("*.asm"))
    for listing in listings:
        _check_kernel(listing, listing.with_suffix(".zebin"))
    return gen_forms.forms_of(line for listing in listings for line in listing.read_text().splitlines())


def _case(context: Context, name: str, size: str = "tiny") -> set[str]:
    folder = context.new_folder()
    sites = targets.check_case(context, name, "gen:simulator", size, dump=folder)
    require(not any("at byte" in str(site.declined) for site in sites), f"the code was at fault: {sites}")
    return _check_kernels(folder)


def _program(context: Context, name: str, registers: str) -> set[str]:
    """Runs a program that checks itself."""
    folder = context.new_folder()
    done = _java(context, *context.agent(device="gen:simulator", report=folder / "report", dump=folder),
                 "-DlargestGroup=256", name, env={"BROMO_GEN_REGISTERS": registers})
    require_equal(done.stdout + done.stderr, "matches plain Java\n", "the output")
    require_equal(list(harness.launches(harness.read_report(folder / "report"))), ["gen"], "where it ran")
    return _check_kernels(folder)


def _fuzz(context: Context, count: int, registers: str, *options: str) -> None:
    run([sys.executable, harness.ROOT / "tests/fuzz/fuzz.py", f"--jar={harness.JAR}", "--device=gen:simulator",
         f"--count={count}", "--no-shrink", *options], timeout=600 + count,
        env={**context.cache_env, "BROMO_GEN_REGISTERS": registers})


def _corpus(context: Context, build: str) -> set[str]:
    """Gives the forms that ran."""
    command, log = [sys.executable, str(SOURCES / "run_corpus.py")], context.new_folder() / "log"
    on_pocl = {**context.cache_env, "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
    expected = context.once("corpus on PoCL", lambda: run(command, env=on_pocl, timeout=300).stdout.splitlines())
    done = run([*command, *CORPUS_BUILDS[build]], env={**ON_SIMULATOR, "SIMULATED_OPENCL_LOG": str(log)})
    require(len(expected) >= 20, f"only {len(expected)} kernels ran")
    require_equal(sorted(set(done.stdout.splitlines()) ^ set(expected)), [], "the results that differ")
    return gen_forms.forms_of(line[len("ran "):] for line in log.read_text().splitlines() if line.startswith("ran "))


def _gathering(context: Context) -> tuple[dict[str, Test], dict[str, Test]]:
    """The tests that give the forms that Bromo emits, and those that give the forms that ocloc's code ran."""
    def shared(tests: dict[str, partial[set[str]]]) -> dict[str, Test]:
        return {name: Test(name, partial(context.once, ("gen", name), test)) for name, test in tests.items()}

    ours = {f"{name}, and its kernels by iga64 and ocloc": partial(_case, context, name) for name in targets.CASES}
    for name in ["Corners", "FaultingGroups", *(source.stem for source in EXAMPLES)]:
        ours[f"the program {name}"] = partial(_program, context, name, "128")
    for name in ("Corners", "FaultingGroups", "Attention"):
        ours[f"the program {name}, with few registers"] = partial(_program, context, name, FEW_REGISTERS)
    return shared(ours), shared({f"ocloc's {build} code gives PoCL's answers": partial(_corpus, context, build)
                                 for build in CORPUS_BUILDS})


def _covers_every_form(context: Context) -> None:
    def forms(tests: dict[str, Test]) -> set[str]:
        results = [test.run() for test in tests.values()]
        return {form for result in results if isinstance(result, set) for form in result}

    ours, theirs = map(forms, _gathering(context))
    require(len(ours) > 100 and any(form.startswith("scratch") for form in ours), f"Bromo emits only {sorted(ours)}")
    require_equal(sorted(ours - theirs), sorted(UNCOVERED), "the forms that the corpus does not run")


def _capturing(folder: Path) -> dict[str, str]:
    """In this environment Intel's driver needs no GPU, and writes what it would have sent to one."""
    return {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/intel.icd", "NEOReadDebugKeys": "1",
            "SetCommandStreamReceiver": "1", "ProductFamilyOverride": "skl",
            "AUBDumpCaptureFileName": str(folder / "capture")}


def _check_payload(zebin: bytes, capture: bytes, fixed: Mapping[int, int], group: int, groups: int) -> int:
    """Gives the number of threads in a group. `fixed` has the values of some parameters, by their index."""
    fields = re.findall(r"arg_type: (\w+)\s+offset: (\d+)\s+size: (\d+)(?:\s+arg_index: (\d+))?",
                        zebin.decode("latin-1"))
    lanes = int(re.findall(rb"simd_size: (\d+)", zebin)[0])
    start = capture.rindex(struct.pack("<6I", group, 1, 1, groups, 1, 1))
    values = {int(index): int.from_bytes(capture[start + int(offset):][:int(size)], "little")
              for _, offset, size, index in fields if index}
    require_equal({index: values[index] for index in fixed}, fixed, "the parameters")
    require(struct.unpack("<I", struct.pack("<f", 2.5))[0] in values.values(), f"the scale is not in {values}")
    ids = start + -(-max(int(offset) + int(size) for kind, offset, size, _ in fields if kind != "local_id") // 32) * 32
    found = [struct.unpack_from("<H", capture, ids + lane // lanes * 96 + lane % lanes * 2)[0] for lane in range(group)]
    require_equal(found, list(range(group)), "the local ids")
    return -(-group // lanes)


def _captures(context: Context, kernel: str, registers: str, fixed: Mapping[int, int], group: int, groups: int) -> None:
    folder = context.new_folder()
    _java(context, *context.agent(device="gen:gpu", dump=folder), "Captured", kernel,
          env={**_capturing(folder), "BROMO_GEN_REGISTERS": registers})
    zebin, capture = next(folder.glob("*.zebin")).read_bytes(), (folder / "capture").read_bytes()
    require(_code_of(zebin)[:4096] in capture, "the driver did not upload the code")
    threads = _check_payload(zebin, capture, fixed, group, groups)
    # GPGPU_WALKER: its fifth dword has the SIMD size and the last thread of a group, and its eighth the groups.
    walker = struct.unpack_from("<8I", capture, capture.rindex(struct.pack("<I", 0x7105000D)))
    require_equal((8 << (walker[4] >> 30), (walker[4] & 63) + 1, walker[7]),
                  (int(re.findall(rb"simd_size: (\d+)", zebin)[0]), threads, groups), "the dispatch")


def loads_a_zebin(context: Context) -> None:
    folder = context.new_folder()
    for device in ("skl", "tgllp"):
        run(["ocloc", "compile", "-file", SOURCES / "own.cl", "-device", device, "--format", "zebin",
             "-out_dir", folder, "-output", device, "-output_no_suffix"])
    for choice in ("gen:simulator", "gen:gpu"):
        _java(context, "OwnZebin", folder / "skl", folder / "tgllp", choice,
              env={**context.cache_env, **_capturing(folder)})


def the_command_writes_a_zebin_and_its_listing(context: Context) -> None:
    folder = context.new_folder()
    for name, option in (("code.zebin", "--target=gen9"), ("code.asm", "--listing")):
        run([harness.ROOT / "build/bromo", "compile", "-cp", targets.classes(context), "--target", "gen9", option,
             "-o", folder / name, "Methods::objects"], env=context.cache_env)
    _check_kernel(folder / "code.asm", folder / "code.zebin")


def refuses_a_missing_gpu_and_an_unknown_choice(context: Context) -> None:
    for choice, why in (("gpu", "OpenCL shows no Intel GPU"), ("fast", "its choices are gpu and simulator")):
        done = run([context.jdks[-1].java, *context.agent(device=f"gen:{choice}"), "--version"], status=1,
                   env={"OCL_ICD_VENDORS": str(context.new_folder())})
        require_match(f"bromo.device is gen, but {why}", done.stdout + done.stderr, "the error")


def both_compilers_code_runs_through_opencl(context: Context) -> None:
    done = run([sys.executable, SOURCES / "compare.py", "--size=tiny", "Mandelbrot", "Levenshtein", "SparseMatVec"],
               env={**context.cache_env, "PATH": f"{context.jdks[-1].java.parent}:{os.environ['PATH']}"})
    ratio = float(re.findall(r"mean\*\* \| \*\*([\d.]+)", done.stdout)[0])
    require(ratio <= 1, f"Bromo's code runs {ratio} times the instructions of ocloc's")


def tests(context: Context) -> Iterator[Test]:
    """What fits in a few minutes."""
    yield Test("150 generated programs", partial(_fuzz, context, 150, "128"))
    yield Test("50 generated programs, with few registers", partial(_fuzz, context, 50, FEW_REGISTERS, "--seed=500"))
    for gathered in reversed(_gathering(context)):
        yield from gathered.values()
    for check in (loads_a_zebin, the_command_writes_a_zebin_and_its_listing,
                  refuses_a_missing_gpu_and_an_unknown_choice, both_compilers_code_runs_through_opencl):
        yield Test(check.__name__.replace("_", " "), partial(check, context))
    # By index: first, count, start and end.
    yield Test("Intel's driver enqueues a flat kernel",
               partial(_captures, context, "flat", "128", {0: 7, 1: 993, 6: 0, 7: 993}, 16, 63))
    for registers in ("128", FEW_REGISTERS):
        yield Test(f"Intel's driver enqueues a kernel with groups, in {registers} registers",
                   partial(_captures, context, "grouped", registers, {0: 0, 1: 25, 6: 0, 7: 25}, 40, 25))
    yield Test("the corpus runs every form that Bromo emits", partial(_covers_every_form, context))


def long_tests(context: Context) -> Iterator[Test]:
    """Every case at its small size, and thousands of generated programs."""
    for registers in ("128", "64", FEW_REGISTERS):
        yield Test(f"1,000 generated programs in {registers} registers", partial(_fuzz, context, 1000, registers))
    yield Test("300 generated methods", partial(_fuzz, context, 300, "128", "--nests"))
    for name in targets.CASES:
        yield Test(f"the case {name}", partial(_case, context, name, "small"))
