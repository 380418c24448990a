"""The workloads, their groups, and the peers' versions of them."""

from pathlib import Path

import harness

BENCH = Path(__file__).resolve().parent
SOURCES = {source.stem: source for source in harness.sources("workloads")}
CUDA = {source.stem: source for source in sorted((BENCH / "cuda").glob("*.cu"))}
ISPC = {source.stem: source for source in sorted((BENCH / "ispc").glob("*.ispc"))}
APARAPI = {source.stem.removeprefix("Aparapi"): source.stem for source in (BENCH / "aparapi").glob("Aparapi*.java")}


def _bound_by(resource: str) -> list[str]:
    return [name for name, source in SOURCES.items() if harness.header(source, "bound") == resource]


GROUPS = {
    "five": ["Mandelbrot", "MatMulFlat", "NBodyArrays", "BlackScholes", "Dft"],
    "compute": _bound_by("compute"),
    "memory": _bound_by("memory"),
    "peers": list(CUDA),
    "ispc": list(ISPC),
    "all": list(SOURCES),
}


def select(names: list[str]) -> list[str]:
    """Expands the groups among `names`, keeping the order and dropping repeats."""
    return list(dict.fromkeys(workload for name in names for workload in GROUPS.get(name, [name])))
