"""Splits Bromo's time into compiling, copying and kernels, from the file that `bromo.log` names."""

import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import harness
from results import Split, Transfer

# Smaller copies measure latency, not bandwidth.
LARGE_COPY_BYTES = 64_000_000

_COMPILED = re.compile(r"^bromo: .+: compiled for \w+ in ([\d.]+) ms$", re.MULTILINE)
_RAN = re.compile(
    r"^bromo: (?P<source>.+): ran \d+ items on \w+ in [\d.]+ ms: marshal (?P<marshal>[\d.]+), "
    r"upload (?P<upload>[\d.]+), kernel (?P<kernel>[\d.]+), download (?P<download>[\d.]+); "
    r"(?P<up>\d+) bytes up, (?P<down>\d+) down$", re.MULTILINE)
_WAITED = re.compile(r"^bromo: \w+: waited for queued work: kernel (?P<kernel>[\d.]+), download (?P<download>[\d.]+); "
                     r"(?P<down>\d+) bytes down$")


@dataclass(frozen=True)
class Launch:
    """One `ran` line."""

    source: str
    marshal_ms: float
    kernel_ms: float
    upload: Transfer
    download: Transfer


def _launches(log: str) -> list[Launch]:
    """The work that a stay leaves queued, and its download, count for the launch before them."""
    launches: list[Launch] = []
    for text in log.splitlines():
        if line := _RAN.match(text):
            launches.append(Launch(line["source"], float(line["marshal"]), float(line["kernel"]),
                                   Transfer(int(line["up"]), float(line["upload"])),
                                   Transfer(int(line["down"]), float(line["download"]))))
        elif launches and (line := _WAITED.match(text)):
            last = launches[-1]
            download = Transfer(last.download.bytes + int(line["down"]), last.download.ms + float(line["download"]))
            launches[-1] = replace(last, kernel_ms=last.kernel_ms + float(line["kernel"]), download=download)
    return launches


def _warm_repetitions(launches: Sequence[Launch], sites: Iterable[harness.Site], reps: int) -> list[list[Launch]]:
    """The launches of each repetition in the later half, or nothing if the log has too few.

    The log does not mark repetitions, and omits launches on the JVM. The report counts them all, which gives each
    site's launches per repetition; counting from the end leaves out set-up and first-time relaunches.
    """
    totals: Counter[str] = Counter()
    for site in sites:
        totals[site.source] += sum(site.runs.values())
    warm: list[list[Launch]] = [[] for _ in range(reps - reps // 2)]
    for source, total in totals.items():
        each = total // reps
        logged = [launch for launch in launches if launch.source == source]
        if len(logged) < each * len(warm):
            return []
        for repetition in warm:
            repetition.extend(logged.pop() for _ in range(each))
    return warm if any(warm) else []


def _large(transfers: Iterable[Transfer]) -> Transfer:
    large = [transfer for transfer in transfers if transfer.bytes >= LARGE_COPY_BYTES]
    return Transfer(sum(transfer.bytes for transfer in large), sum(transfer.ms for transfer in large))


def split(log: str, sites: Iterable[harness.Site], reps: int) -> Split:
    """Sums the compilations, and takes medians over the later half of the repetitions."""
    compilations = [float(ms) for ms in _COMPILED.findall(log)]
    result = Split(compile_ms=sum(compilations) if compilations else None)
    warm = _warm_repetitions(_launches(log), sites, reps)

    def median(part: Callable[[Launch], float]) -> float:
        return statistics.median_high(sum(map(part, repetition)) for repetition in warm)

    if warm:
        result.marshal_ms = median(lambda launch: launch.marshal_ms)
        result.copy_ms = median(lambda launch: launch.upload.ms + launch.download.ms)
        result.kernel_ms = median(lambda launch: launch.kernel_ms)
        result.large_uploads = _large(launch.upload for repetition in warm for launch in repetition)
        result.large_downloads = _large(launch.download for repetition in warm for launch in repetition)
    return result
