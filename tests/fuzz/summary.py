"""Adds up the outcomes of a run, and decides whether it passed."""
import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field

from corpus import Answer
from jvm import Outcome

LEAST_COMPILED = .9


def _seeds(seeds: list[int], most: int = 12) -> str:
    listed = " ".join(map(str, sorted(seeds)[:most])) + " ..." * (len(seeds) > most)
    return f" (seeds {listed})" if seeds else ""


@dataclass
class Summary:
    offloads: bool  # whether programs are meant to be compiled
    programs: int = 0
    faulting: int = 0
    compiled: int = 0
    differences: list[int] = field(default_factory=list)
    deaths: list[int] = field(default_factory=list)
    handed_back: list[int] = field(default_factory=list)
    reasons: dict[str, list[int]] = field(default_factory=dict)

    def add(self, answer: Answer, outcome: Outcome) -> None:
        self.programs += 1
        self.faulting += answer.faults
        self.compiled += outcome.launches > 0
        if outcome.output != answer.output:
            self.differences.append(answer.seed)
            self.deaths += [answer.seed] * outcome.died
            print(f"seed {answer.seed} differs\n  JVM:\n{textwrap.indent(answer.output.rstrip(), '    ')}\n"
                  f"  device:\n{textwrap.indent(outcome.output.rstrip(), '    ')}", flush=True)
        if outcome.launches and outcome.handed_back and not answer.faults:
            self.handed_back.append(answer.seed)
        why = "every launch was handed back" if outcome.handed_back else "no launch on the device, and no reason given"
        unexplained = [] if outcome.launches or outcome.died else [why]
        # Without its numbers, a reason is the same in every program.
        for reason in {re.sub(r"\d+", "N", reason) for reason in outcome.declined or unexplained}:
            self.reasons.setdefault(reason, []).append(answer.seed)

    def passed(self) -> bool:
        enough = not self.offloads or self.compiled >= LEAST_COMPILED * self.programs
        return enough and not self.differences and not self.handed_back

    def lines(self) -> list[str]:
        lines = [f"programs: {self.programs} ({self.faulting} may fault)",
                 f"differences: {len(self.differences)}{_seeds(self.differences)}",
                 f"  of which crashes and hangs: {len(self.deaths)}{_seeds(self.deaths)}"]
        if self.offloads:
            lines.append(f"compiled: {self.compiled} ({self.compiled / self.programs:.1%}; "
                         f"{LEAST_COMPILED:.0%} needed)")
            counts = Counter({reason: len(seeds) for reason, seeds in self.reasons.items()})
            lines += [f"  declined {count}: {reason}{_seeds(self.reasons[reason], 3)}"
                      for reason, count in counts.most_common(12)]
            lines.append(f"handed work back without a fault: {len(self.handed_back)}{_seeds(self.handed_back)}")
        return lines
