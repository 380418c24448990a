"""Formatters, linters and type checks over every language, and checks on what the library exports and imports."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from suites.core import Command, Context, Test, require, require_equal, run

FOLDERS = ("bench", "demo", "examples", "java", "src", "tests")
LINT = Path("tests/lint")
COMPACT_JAVA = set(map(Path, ("bench/spellings", "tests/cases", "tests/fuzz", "tests/safety", "tests/tracking")))
ENTRY_POINTS = ["Java_dev_bromo_CompileCommand_translate", "Java_dev_bromo_Samples_allocate",
                "Java_dev_bromo_Samples_set", "Java_dev_bromo_agent_Agent_accept",
                "Java_dev_bromo_agent_Agent_configure", "Java_dev_bromo_agent_Agent_glueLinks",
                "Java_dev_bromo_agent_Agent_hookStreams", "Java_dev_bromo_agent_NativeFiles_decompress"]
PROGRAMS_OF_THEIR_OWN = {Path("src/cli"), Path("src/helper")}
ENDS_THE_PROCESS = {"abort", "exit", "_exit", "_Exit", "quick_exit", "__assert_fail"}
# Debian's flake8 and mypy belong to Debian's Python, which need not be the first on the path.
SYSTEM_PYTHON = "/usr/bin/python3"


def _files(*suffixes: str) -> list[Path]:
    return sorted(path for folder in FOLDERS for suffix in suffixes for path in Path(folder).rglob(f"*.{suffix}"))


def _clang_tidy(files: list[Path]) -> None:
    flags = Path("build/compile_flags.txt").read_text().splitlines()
    # The analyser spends whatever budget it has on each walk over a graph. This is that of its shallow mode.
    flags += ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000"]
    # One process for each file: given several, the analyser takes va_start in the later ones for nothing.
    runs = [run(["clang-tidy-19", "--quiet", path, "--", *flags], status=None, timeout=300) for path in files]
    require(not any(done.returncode for done in runs),
            "".join(done.stdout or done.stderr for done in runs if done.returncode))


def _checkstyle(context: Context, rules: str, files: list[Path]) -> None:
    def fetch() -> Path:
        jars = context.new_folder()
        run(["mvn", "--quiet", "--batch-mode", "--file", LINT / "pom.xml", "dependency:copy-dependencies",
             f"-DoutputDirectory={jars}"], timeout=600)
        return jars

    run([context.jdks[-1].java, "-cp", context.once("checkstyle", fetch) / "*", "com.puppycrawl.tools.checkstyle.Main",
         "-c", LINT / rules, *files], timeout=300)


def _mypy(context: Context, files: list[Path]) -> None:
    run([SYSTEM_PYTHON, "-m", "mypy", "--cache-dir", context.new_folder(), *files], timeout=300)


def _symbols(*arguments: str | Path) -> list[str]:
    return sorted(run(["nm", "--format=just-symbols", *arguments]).stdout.split())


def _check_exports() -> None:
    require_equal(_symbols("--dynamic", "--defined-only", "build/libbromo.so"), ENTRY_POINTS, "exports")


def _check_imports() -> None:
    for source in Path("src").rglob("*.c"):
        if source.parent not in PROGRAMS_OF_THEIR_OWN:
            fatal = ENDS_THE_PROCESS.intersection(_symbols("-u", "build/objects" / source.with_suffix(".o")))
            require(not fatal, f"{source} calls {', '.join(fatal)}")


def tests(context: Context) -> Iterator[Test]:
    """Paths are relative to the repository's root."""
    def command(name: str, words: Command) -> Test:
        return Test(name, partial(run, words, timeout=600))

    sources, python = _files("c"), _files("py")
    # Checkstyle cannot parse a module's declaration.
    java = [path for path in _files("java") if path.name != "module-info.java"]
    for folder in sorted({source.parent for source in sources}):
        yield Test(f"clang-tidy {folder}", partial(_clang_tidy, [path for path in sources if path.parent == folder]))
    yield command("clang-format", ["clang-format-19", "--dry-run", "--Werror", *_files("c", "h", "cpp", "cu", "cuh")])
    compact = [path for path in java if COMPACT_JAVA.intersection(path.parents)]
    yield Test("checkstyle", partial(_checkstyle, context, "checkstyle.xml", sorted(set(java) - set(compact))))
    yield Test("checkstyle, compact style", partial(_checkstyle, context, "checkstyle-compact.xml", compact))
    yield command("flake8", [SYSTEM_PYTHON, "-m", "flake8", *python])
    # A folder of scripts is a program of its own, and several have a run.py.
    for folder in sorted({path.parent for path in python if not (path.parent / "__init__.py").exists()}):
        yield Test(f"mypy {folder}", partial(_mypy, context, [path for path in python if path.parent == folder]))
    scripts = [path for folder in (".ci", "tools") for path in sorted(Path(folder).iterdir())
               if path.is_file() and path.read_bytes().partition(b"\n")[0].endswith(b"sh")]
    yield command("shellcheck", ["shellcheck", *scripts, *_files("sh")])
    yield Test("the library exports only its entry points", _check_exports)
    yield Test("the library's own code cannot end the process", _check_imports)
