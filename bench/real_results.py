"""What real.py measures, the figures that follow from it, and their JSON form."""

import json
import statistics
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

PLAIN, EMPTY, FILLED = "plain", "empty_cache", "warm_cache"
AGENT_SIDES = (EMPTY, FILLED)
# With the agent, a process may take this factor of the plain one's time, plus this slack.
BOUND_FACTOR, BOUND_SLACK_S = 1.10, 0.1


@dataclass(frozen=True)
class Process:
    """One run. `warm_ms` is the median of its later repetitions, and None if the program does not time itself."""

    whole_s: float
    cpu_s: float
    peak_mb: float
    first_ms: float | None
    warm_ms: float | None
    launches: str | None = None


Round = dict[str, Process]
Figure = Callable[[Process], float | None]

# What the agent is compared on: the side, and the figure of it.
COMPARISONS: dict[str, tuple[str, Figure]] = {
    "whole_empty_cache": (EMPTY, lambda process: process.whole_s),
    "whole_warm_cache": (FILLED, lambda process: process.whole_s),
    "repetition": (FILLED, lambda process: process.warm_ms),
    "peak_memory": (EMPTY, lambda process: process.peak_mb),
}


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


@dataclass
class Outcome:
    """One program over all rounds. A failure in any round voids its times."""

    threads: str | None
    rounds: list[Round] = field(default_factory=list)
    failure: str | None = None

    def median(self, side: str, figure: Figure) -> float | None:
        """One side's figure, by the median of the rounds."""
        return _median(figure(processes[side]) for processes in self.rounds)

    def ratio(self, comparison: str) -> float | None:
        """The agent's figure over the plain JVM's of the same round, by the median of the rounds."""
        side, figure = COMPARISONS[comparison]
        pairs = [(figure(processes[side]), figure(processes[PLAIN])) for processes in self.rounds]
        return _median(agent / plain for agent, plain in pairs if agent and plain)

    def over_bound(self, side: str) -> bool:
        """Whether that side's whole process is over the bound in the median round."""
        excess = _median(processes[side].whole_s - (BOUND_FACTOR * processes[PLAIN].whole_s + BOUND_SLACK_S)
                         for processes in self.rounds)
        return excess is not None and excess > 0


def mean_ratio(outcomes: Iterable[Outcome], comparison: str) -> float | None:
    """The geometric mean over the programs that have the ratio."""
    ratios = [ratio for outcome in outcomes if (ratio := outcome.ratio(comparison))]
    return statistics.geometric_mean(ratios) if ratios else None


@dataclass
class Run:
    """The whole benchmark, with its outcomes by program."""

    machine: dict[str, str]
    size: str
    reps: int
    named: bool
    outcomes: dict[str, Outcome]

    def groups(self) -> dict[str, list[Outcome]]:
        """The measured programs by their use of threads, and then all of them."""
        measured = [outcome for outcome in self.outcomes.values() if outcome.rounds]
        kinds = sorted({outcome.threads for outcome in measured if outcome.threads})
        return {kind: [outcome for outcome in measured if outcome.threads == kind] for kind in kinds} | {
            "all": measured}

    def save(self, path: Path) -> None:
        """Writes every process, each program's ratios and their means as JSON."""
        document = asdict(self)
        for name, outcome in self.outcomes.items():
            document["outcomes"][name] |= {
                "ratios": {comparison: outcome.ratio(comparison) for comparison in COMPARISONS},
                "over_bound": [side for side in AGENT_SIDES if outcome.over_bound(side)]}
        document["geometric_means"] = {kind: {comparison: mean_ratio(group, comparison) for comparison in COMPARISONS}
                                       for kind, group in self.groups().items()}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document, indent=1) + "\n")
