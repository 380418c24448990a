"""Adds up the outcomes of a run, and decides whether it passed."""
import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field

from corpus import Answer
from jvm import Outcome

LEAST_COMPILED = .9
# Of the launches. With bromo.shuffle, the JVM is one of two or more places.
LEAST_ON_DEVICE, LEAST_ON_DEVICE_IN_AUTO = .7, .25
# Of the plain respellings. About half are too short for lanes to pay, or have bounds that intervals cannot prove.
LEAST_WELL_SCHEDULED = .4
POOR_SCHEDULE = re.compile("one item at a time|writes to copies|may depend on each other|uses an atomic")


def _seeds(seeds: list[int], most: int = 12) -> str:
    listed = " ".join(map(str, sorted(seeds)[:most])) + " ..." * (len(seeds) > most)
    return f" (seeds {listed})" if seeds else ""


@dataclass
class Summary:
    device: str  # empty without the agent
    programs: int = 0
    faulting: int = 0
    compiled: int = 0
    launches: int = 0
    jvm_launches: int = 0
    differences: list[int] = field(default_factory=list)
    deaths: list[int] = field(default_factory=list)
    handed_back: list[int] = field(default_factory=list)
    plain: int = 0
    poorly_scheduled: list[int] = field(default_factory=list)
    reasons: dict[str, list[int]] = field(default_factory=dict)
    varied: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by the seed of each difference

    def add(self, answer: Answer, outcome: Outcome, varied: tuple[str, ...]) -> None:
        self.launches += outcome.launches
        self.jvm_launches += outcome.jvm_launches
        self.programs += 1
        self.faulting += answer.faults
        self.compiled += outcome.launches > 0
        if outcome.output != answer.output:
            self.differences.append(answer.seed)
            self.deaths += [answer.seed] * outcome.died
            self.varied[answer.seed] = varied
            print(f"seed {answer.seed} differs{''.join(f' --flag={flag}' for flag in varied)}\n"
                  f"  JVM:\n{textwrap.indent(answer.output.rstrip(), '    ')}\n"
                  f"  device:\n{textwrap.indent(outcome.output.rstrip(), '    ')}", flush=True)
        self.plain += answer.is_plain
        if answer.is_plain and any(map(POOR_SCHEDULE.search, outcome.schedules)):
            self.poorly_scheduled.append(answer.seed)
        is_limited = any(flag.startswith("-Dbromo.memory") for flag in varied)
        if outcome.launches and outcome.handed_back and not answer.faults and not is_limited:
            self.handed_back.append(answer.seed)
        why = "every launch was handed back" if outcome.handed_back else "no launch on the device, and no reason given"
        unexplained = [] if outcome.launches or outcome.died else [why]
        # Without its numbers, a reason is the same in every program.
        for reason in {re.sub(r"\d+", "N", reason) for reason in outcome.declined or unexplained}:
            self.reasons.setdefault(reason, []).append(answer.seed)

    @property
    def offloads(self) -> bool:
        return self.device not in ("", "jvm")

    def _shares_on_device(self) -> tuple[float, float]:
        """That of the launches, and the least that passes."""
        return (self.launches / max(1, self.launches + self.jvm_launches),
                LEAST_ON_DEVICE_IN_AUTO if self.device == "auto" else LEAST_ON_DEVICE)

    def passed(self) -> bool:
        share, least = self._shares_on_device()
        enough = not self.offloads or (self.compiled >= LEAST_COMPILED * self.programs and share >= least)
        is_scheduled_well = len(self.poorly_scheduled) <= (1 - LEAST_WELL_SCHEDULED) * self.plain
        return enough and is_scheduled_well and not self.differences and not self.handed_back

    def lines(self) -> list[str]:
        lines = [f"programs: {self.programs} ({self.faulting} may fault)",
                 f"differences: {len(self.differences)}{_seeds(self.differences)}",
                 f"  of which crashes and hangs: {len(self.deaths)}{_seeds(self.deaths)}"]
        if self.offloads:
            lines.append(f"compiled: {self.compiled} ({self.compiled / self.programs:.1%}; "
                         f"{LEAST_COMPILED:.0%} needed)")
            share, least = self._shares_on_device()
            lines.append(f"launches on a device: {self.launches} ({share:.1%}; {least:.0%} needed)")
            counts = Counter({reason: len(seeds) for reason, seeds in self.reasons.items()})
            lines += [f"  declined {count}: {reason}{_seeds(self.reasons[reason], 3)}"
                      for reason, count in counts.most_common(12)]
            lines.append(f"handed work back without a fault: {len(self.handed_back)}{_seeds(self.handed_back)}")
        if self.offloads and self.plain:
            lines.append(f"plain respellings with a poor schedule: {len(self.poorly_scheduled)} of {self.plain} "
                         f"({1 - LEAST_WELL_SCHEDULED:.0%} allowed){_seeds(self.poorly_scheduled)}")
        return lines
