#!/usr/bin/env python3
"""Renders a fractal with an ordinary Java program, first on the plain JVM and then with Bromo's agent."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/cases"))

import harness  # noqa: E402

SOURCE = Path(__file__).resolve().with_name("Fractal.java")
BUILD = harness.ROOT / "build/demo"


def render(picture: Path, flags: Sequence[str] = ()) -> tuple[float, str]:
    """Runs the program, and returns its median frame time in milliseconds and its checksum."""
    done = harness.execute(["java", "-Djava.awt.headless=true", *flags, "-cp", BUILD, SOURCE.stem, picture])
    printed = dict(line.partition(": ")[::2] for line in done.stdout.splitlines())
    return float(printed["median frame"].removesuffix(" ms")), printed["checksum"]


def main() -> None:
    """Compares the two runs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jar", type=Path, default=harness.JAR, help="default: build/bromo.jar")
    parser.add_argument("--device", default="auto", help="value of bromo.device (default: %(default)s)")
    options = parser.parse_args()
    if not options.jar.exists():
        raise harness.Failure(f"{options.jar} is not built: run make first")
    harness.compile_java([SOURCE], BUILD, ["-Xlint:all", "-Werror"])

    plain_ms, expected = render(BUILD / "fractal-jvm.png")
    print(f"plain JVM:  {plain_ms:7.2f} ms a frame", flush=True)

    picture, report = BUILD / "fractal.png", BUILD / "report.json"
    report.unlink(missing_ok=True)
    agent = harness.agent_flags(options.jar, options.device, report)
    bromo_ms, actual = render(picture, [harness.NATIVE_ACCESS, *agent])
    if actual != expected:
        raise harness.WrongResult(f"checksum {actual} with Bromo, but {expected} on the plain JVM")
    sites = harness.read_report(report)
    print(f"with Bromo: {bromo_ms:7.2f} ms a frame, {plain_ms / bromo_ms:.1f}x as fast")
    print(f"frames:     {harness.describe_launches(sites)}")
    for site in sites:
        if site.declined:
            print(f"declined:   {site.source}: {site.declined}")
    print(f"checksum:   {actual} in both runs")
    print(f"picture:    {picture}")


if __name__ == "__main__":
    try:
        main()
    except harness.Failure as failure:
        sys.exit(f"demo: {failure}")
