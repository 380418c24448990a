"""Renders real.py's results as Markdown."""

from markdown import MISSING, Row, number, section
from real_results import (AGENT_SIDES, BOUND_FACTOR, BOUND_SLACK_S, COMPARISONS, EMPTY, FILLED, PLAIN, Outcome, Run,
                          mean_ratio)

BOUND = f"{BOUND_FACTOR:.2f} times the plain time plus {BOUND_SLACK_S} s"
HEAD = ["program", "threads", "plain, s", "empty cache, s", "warm cache, s", "plain, ms", "agent, ms", "plain, MB",
        "agent, MB"]
LEGEND = f"""\
Seconds are the whole process. Milliseconds are a warm repetition, from a warm cache. Megabytes are the peak resident
memory, from an empty cache. Times show the speed-up over the plain JVM, and memory the factor by which it grew.
Each is the median of the rounds' own ratios. `!`: over {BOUND}."""


def _factor(comparison: str, ratio: float | None) -> str:
    return number(1 / ratio if ratio and comparison != "peak_memory" else ratio, "x")


def _plain(outcome: Outcome, comparison: str) -> str:
    return number(outcome.median(PLAIN, COMPARISONS[comparison][1]))


def _agent(outcome: Outcome, comparison: str) -> str:
    ratio = outcome.ratio(comparison)
    return f"{number(outcome.median(*COMPARISONS[comparison]))} ({_factor(comparison, ratio)})" if ratio else MISSING


def _row(name: str, outcome: Outcome) -> Row:
    empty, filled = (" !" if outcome.over_bound(side) else "" for side in AGENT_SIDES)
    return [name, outcome.threads or MISSING, _plain(outcome, "whole_empty_cache"),
            _agent(outcome, "whole_empty_cache") + empty, _agent(outcome, "whole_warm_cache") + filled,
            _plain(outcome, "repetition"), _agent(outcome, "repetition"),
            _plain(outcome, "peak_memory"), _agent(outcome, "peak_memory")]


def _mean_row(kind: str, group: list[Outcome]) -> Row:
    empty, filled, repetition, memory = (_factor(name, mean_ratio(group, name)) for name in COMPARISONS)
    return [f"**geomean of {len(group)}**", kind, "", empty, filled, "", repetition, "", memory]


def _times(run: Run) -> str:
    rows = [_row(name, outcome) for name, outcome in run.outcomes.items() if outcome.rounds]
    means = [_mean_row(kind, group) for kind, group in run.groups().items() if group]
    return section("With and without the agent", LEGEND, HEAD, rows + means)


def _launches(run: Run) -> str:
    rows = [[name, *(outcome.rounds[-1][side].launches or MISSING for side in AGENT_SIDES)]
            for name, outcome in run.outcomes.items() if outcome.rounds and outcome.rounds[-1][EMPTY].launches]
    return section("Where launches ran", "By Bromo's reports of the last round.",
                   ["program", "empty cache", "warm cache"], rows)


def _verdict(run: Run) -> str:
    lines = []
    for side, cache in ((EMPTY, "an empty"), (FILLED, "a warm")):
        over = [name for name, outcome in run.outcomes.items() if outcome.over_bound(side)]
        lines.append(f"- Over {BOUND}, from {cache} cache: {', '.join(over) or 'none'}.")
    lines += [f"- {name}: {' '.join((outcome.failure or 'out of time').split())[:400]}"
              for name, outcome in run.outcomes.items() if not outcome.rounds]
    return "\n".join(["## Verdict", "", *lines])


def render(run: Run) -> str:
    """The tables, and then what lost or failed."""
    machine = "; ".join(f"{part}: {name}" for part, name in run.machine.items())
    counts = sorted({len(outcome.rounds) for outcome in run.groups()["all"]}) or [0]
    settings = "Default settings" + (", with the cases' methods named" if run.named else "")
    intro = (f"# Whole programs\n\n{machine}.\n{settings}; size {run.size}; rounds: {' or '.join(map(str, counts))}; "
             f"repetitions in each process: {run.reps}.\n\n")
    return intro + _launches(run) + _times(run) + _verdict(run)
