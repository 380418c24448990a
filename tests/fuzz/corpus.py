"""Compiled programs with the JVM's answers, and their storage for a machine that has no javac."""
import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from jvm import Jvm, Outcome, SetupError, compile_sources
from program import generate
from tree import Program, class_name


@dataclass(frozen=True)
class Answer:
    seed: int
    faults: bool
    output: str


def is_sound(program: Program, reference: Outcome) -> bool:
    """Whether the plain JVM did only what the generator meant it to."""
    return not (reference.died or "UNEXPECTED" in reference.output
                or "threw" in reference.output and not program.throws)


def build(reference: Jvm, seeds: Sequence[int], classes: Path) -> list[Answer]:
    programs = {class_name(seed): generate(seed) for seed in seeds}
    errors = compile_sources(reference.java, {name: p.source(name, {}) for name, p in programs.items()}, classes)
    outcomes = reference.run(classes, [name for name in programs if name not in errors])
    errors |= {name: outcome.output for name, outcome in outcomes.items() if not is_sound(programs[name], outcome)}
    if errors:
        for name in errors:
            (reference.crash_logs / f"{name}.java").write_text(programs[name].stand_alone({}))
        raise SetupError(f"the generator made bad programs, now in {reference.crash_logs}:\n"
                         + "\n".join(f"{name}: {error}" for name, error in errors.items()))
    return [Answer(p.seed, p.faults, outcomes[name].output) for name, p in programs.items()]


def save(folder: Path, classes: Path, answers: Sequence[Answer]) -> None:
    """Writes one batch as one jar."""
    with zipfile.ZipFile(folder / f"batch-{answers[0].seed}.jar", "w", zipfile.ZIP_DEFLATED) as jar:
        for file in sorted(classes.iterdir()):
            jar.write(file, file.name)
        jar.writestr("answers.json", json.dumps([asdict(answer) for answer in answers]))


def saved(folder: Path) -> list[Path]:
    return sorted(folder.resolve().glob("batch-*.jar"))


def load(batch: Path) -> list[Answer]:
    with zipfile.ZipFile(batch) as jar:
        return [Answer(**fields) for fields in json.loads(jar.read("answers.json"))]
