"""What the benchmark measures, and its JSON form."""

import json
import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import harness


class Skipped(harness.Failure):
    """This machine or this workload gives a contender nothing to run."""


@dataclass
class Transfer:
    """Copies in one direction."""

    bytes: int = 0
    ms: float = 0


@dataclass
class Split:
    """Where the time went. All but `compile_ms` are per warm repetition; None is not measured."""

    compile_ms: float | None = None
    marshal_ms: float | None = None
    copy_ms: float | None = None
    kernel_ms: float | None = None
    large_uploads: Transfer = field(default_factory=Transfer)
    large_downloads: Transfer = field(default_factory=Transfer)


@dataclass
class Sample:
    """One process of one contender. `error` is its relative distance from the JVM, if it is judged by that."""

    first_ms: float
    warm_ms: float
    place: str
    split: Split = field(default_factory=Split)
    error: float | None = None


@dataclass
class Cell:
    """One contender on one workload, over all rounds. A single bad round voids its times."""

    samples: list[Sample] = field(default_factory=list)
    status: str = "ok"
    reason: str = ""

    def void(self, failure: harness.Failure) -> None:
        """Records why this contender has no time."""
        names = {Skipped: "skipped", harness.WrongResult: "WRONG", harness.FellBack: "FELL BACK"}
        self.status = names.get(type(failure), "FAILED")
        self.reason = str(failure)
        self.samples.clear()

    def median(self, figure: Callable[[Sample], float | None]) -> float | None:
        """The median over the rounds that have the figure."""
        values = [value for value in map(figure, self.samples) if value is not None]
        return statistics.median(values) if values else None

    @property
    def warm_ms(self) -> float | None:
        """The headline time."""
        return self.median(lambda sample: sample.warm_ms)

    @property
    def kernel_ms(self) -> float | None:
        """The kernels' share of the headline time."""
        return self.median(lambda sample: sample.split.kernel_ms)


@dataclass
class Results:
    """A whole run. `cells` is indexed by workload, then by contender."""

    machine: dict[str, str]
    size: str
    reps: int
    cells: dict[str, dict[str, Cell]]
    rounds: int = 0

    @property
    def contenders(self) -> list[str]:
        """The contenders' names, in table order."""
        return list(next(iter(self.cells.values())))

    def all_held(self) -> bool:
        """Whether everything that could run here gave the right result in the right place."""
        return all(cell.status in ("ok", "skipped") for row in self.cells.values() for cell in row.values())

    def save(self, path: Path) -> None:
        """Writes every sample as JSON."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")
