"""Compiled programs with the JVM's answers, and their storage for a machine that has no javac."""
import io
import json
import lzma
import re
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
    is_plain: bool = False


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
    return [Answer(p.seed, p.faults, outcomes[name].output, p.is_plain()) for name, p in programs.items()]


def save(folder: Path, classes: Path, answers: Sequence[Answer]) -> None:
    """Writes one batch as one file. Its classes are much alike, so they are compressed together."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in sorted(classes.iterdir()):
            archive.write(file, file.name)
        archive.writestr("answers.json", json.dumps([asdict(answer) for answer in answers]))
    (folder / f"batch-{answers[0].seed}-{len(answers)}.zip.xz").write_bytes(lzma.compress(packed.getvalue()))


def saved(folder: Path) -> dict[range, Path]:
    """The batches in a folder, by their seeds, in order."""
    found = sorted((int(name[1]), int(name[2]), path) for path in folder.glob("batch-*")
                   if (name := re.fullmatch(r"batch-(\d+)-(\d+)\.zip\.xz", path.name)))
    return {range(first, first + count): path for first, count, path in found}


def load(batch: Path, classes: Path) -> list[Answer]:
    with zipfile.ZipFile(io.BytesIO(lzma.decompress(batch.read_bytes()))) as archive:
        archive.extractall(classes)
    return [Answer(**fields) for fields in json.loads((classes / "answers.json").read_text())]
