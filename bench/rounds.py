"""Interleaves the contenders, so that a machine's drift falls on all of them alike."""

import sys
import time
from collections.abc import Mapping

import harness
from contenders import Contender
from results import Cell, Results


def _measure(contender: Contender, workload: str, cell: Cell) -> str:
    try:
        cell.samples.append(contender.measure(workload))
    except harness.Failure as failure:
        cell.void(failure)
    except (OSError, ValueError, LookupError) as error:
        cell.void(harness.Failure(f"unreadable output: {error!r}"))
    return f"{cell.samples[-1].warm_ms:.3f} ms" if cell.samples else cell.status


def run_round(contenders: Mapping[str, Contender], results: Results, deadline: float) -> bool:
    """Runs every contender that still holds on every workload. Returns False if the deadline cut that short."""
    names = list(contenders)
    # The first round starts with the JVM, whose results the others need.
    turn = results.rounds % len(names)
    for workload, row in results.cells.items():
        times = []
        for name in names[turn:] + names[:turn]:
            if time.monotonic() > deadline:
                return False
            if row[name].status == "ok":
                times.append(f"{name} {_measure(contenders[name], workload, row[name])}")
        print(f"round {results.rounds + 1}, {workload}: {', '.join(times)}", file=sys.stderr, flush=True)
    results.rounds += 1
    return True
