"""Renders results as Markdown."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence

import workloads
from bromo_log import LARGE_COPY_BYTES
from contenders import APARAPI, BROMO_CPU, BROMO_CUDA, CUDA_C, ISPC, JVM
from markdown import MISSING, Row, number, section
from results import Cell, Results, Sample, Transfer

Ratio = Callable[[Mapping[str, Cell]], float | None]

MEANS = {"five": "the five", "compute": "compute-bound", "memory": "memory-bound"}


def _divide(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top and bottom else None


def _speedup(name: str, over: str = JVM) -> Ratio:
    return lambda row: _divide(row[over].warm_ms, row[name].warm_ms) if name in row and over in row else None


def _mean(results: Results, group: Sequence[str], ratio: Ratio) -> str:
    """A geometric mean, which says so when it covers only part of its group."""
    ratios = [value for name in group if name in results.cells and (value := ratio(results.cells[name]))]
    if not ratios:
        return MISSING
    coverage = f" ({len(ratios)} of {len(group)})" if len(ratios) < len(group) else ""
    return number(statistics.geometric_mean(ratios), "x") + coverage


def _mean_rows(results: Results, ratios: Sequence[Ratio]) -> list[Row]:
    rows = [[f"**geomean, {label}**", *(_mean(results, workloads.GROUPS[group], ratio) for ratio in ratios)]
            for group, label in MEANS.items()]
    return _with_figures(rows)


def _with_figures(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if any(text != MISSING for text in row[1:])]


def _time_and_speedup(row: Mapping[str, Cell], name: str) -> str:
    cell = row[name]
    if not cell.samples:
        return "out of time" if cell.status == "ok" else cell.status
    speedup = "" if name == JVM else f" ({number(_speedup(name)(row), 'x')})"
    return number(cell.warm_ms) + speedup + (" ~" if any(sample.error for sample in cell.samples) else "")


def _warm_times(results: Results) -> str:
    names = results.contenders
    rows = [[workload, *(_time_and_speedup(row, name) for name in names)] for workload, row in results.cells.items()]
    legend = (f"Milliseconds from host arrays to host arrays, and speed-up over the JVM. The five are "
              f"{', '.join(workloads.GROUPS['five'])}.\n"
              f"`~`: not the JVM's bits, but within a tolerance; Aparapi's floats may be contracted or inexact.")
    return section("Warm time", legend, ["workload", *names], rows + _mean_rows(results, list(map(_speedup, names))))


def _split_row(workload: str, name: str, cell: Cell) -> Row:
    first = cell.samples[0]
    figures = [first.first_ms, first.split.compile_ms, cell.warm_ms, cell.median(lambda s: s.split.marshal_ms),
               cell.median(lambda s: s.split.copy_ms), cell.kernel_ms]
    error = MISSING if first.error is None else f"{first.error:.1e}"
    return [workload, name, *map(number, figures), error, first.place]


def _splits(results: Results) -> str:
    rows = [_split_row(workload, name, cell) for workload, row in results.cells.items()
            for name, cell in row.items() if cell.samples]
    head = ["workload", "contender", "first", "compile", "warm", "marshal", "copy", "kernel", "error", "ran on"]
    legend = ("Milliseconds. First and compile are from the first round, when Bromo's cache is empty; nvcc and ISPC\n"
              "compile ahead of time. Aparapi's kernel is a launch without copies, by the clock, and its error is\n"
              "relative.")
    return section("Where the time goes", legend, head, rows)


def _kernel_ratio(row: Mapping[str, Cell]) -> float | None:
    return _divide(row[BROMO_CUDA].kernel_ms, row[CUDA_C].kernel_ms) if BROMO_CUDA in row and CUDA_C in row else None


def _against_peers(results: Results) -> str:
    ratios = [_kernel_ratio, _speedup(BROMO_CUDA, over=CUDA_C), _speedup(BROMO_CUDA, over=APARAPI)]
    rows = _with_figures([workload, *(number(ratio(row), "x") for ratio in ratios)]
                         for workload, row in results.cells.items())
    head = ["workload", f"kernel time / {CUDA_C}'s", f"speed-up over {CUDA_C}", f"speed-up over {APARAPI}"]
    legend = "A kernel ratio under 1 means that Bromo's kernel is the faster. Speed-ups are of warm time, with copies."
    return section("Bromo on CUDA against its peers", legend, head, rows + _mean_rows(results, ratios))


def _against_ispc(results: Results) -> str:
    ratio = _speedup(BROMO_CPU, over=ISPC)
    rows = _with_figures([workload, number(ratio(row), "x")] for workload, row in results.cells.items())
    return section("Bromo on the CPU against ISPC", "Speed-ups are of warm time.",
                   ["workload", f"speed-up over {ISPC}"], rows + _mean_rows(results, [ratio]))


def _rate(cell: Cell, direction: Callable[[Sample], Transfer]) -> str:
    return number(cell.median(lambda sample: _divide(direction(sample).bytes / 1e6, direction(sample).ms)))


def _copy_rates(results: Results) -> str:
    rows = _with_figures([workload, _rate(row[BROMO_CUDA], lambda sample: sample.split.large_uploads),
                          _rate(row[BROMO_CUDA], lambda sample: sample.split.large_downloads)]
                         for workload, row in results.cells.items() if BROMO_CUDA in row)
    legend = f"GB/s over the warm launches that move at least {LARGE_COPY_BYTES // 10**6} MB in that direction."
    return section("Bromo's copy rates", legend, ["workload", "upload", "download"], rows)


def _untimed(results: Results) -> str:
    affected: dict[tuple[str, str, str], list[str]] = {}
    for workload, row in results.cells.items():
        for name, cell in row.items():
            if cell.status != "ok":
                affected.setdefault((name, cell.status, " ".join(cell.reason.split())[:300]), []).append(workload)
    lines = [f"- {name}, {status} on {'all' if len(names) == len(results.cells) > 1 else ', '.join(names)}: {reason}"
             for (name, status, reason), names in affected.items()]
    return "\n".join(["## Not timed", "", *lines, "", ""]) if lines else ""


def render(results: Results) -> str:
    """All the tables, with the headline ones last, where a terminal leaves them in view."""
    machine = "; ".join(f"{part}: {name}" for part, name in results.machine.items())
    intro = (f"# Benchmark\n\n{machine}.\nSize {results.size}; rounds: {results.rounds}; repetitions in each: "
             f"{results.reps}. Warm figures are medians over the rounds of the median of the later half.\n\n")
    parts = (_splits, _untimed, _copy_rates, _against_peers, _against_ispc, _warm_times)
    return (intro + "".join(part(results) for part in parts)).rstrip()
