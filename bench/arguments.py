"""Command-line options that the benchmarks share."""

import argparse
from pathlib import Path

import harness


def positive(text: str) -> int:
    """An option's value that counts something."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_work_folder(parser: argparse.ArgumentParser, folder: str, needs: str) -> None:
    """Adds the jar, the work folder, and the choice of only filling that or only running from it."""
    add = parser.add_argument
    add("--jar", type=Path, default=harness.JAR, metavar="PATH", help="default: build/bromo.jar")
    add("--work", type=Path, default=harness.ROOT / folder, metavar="DIR", help=f"default: {folder}")
    stage = parser.add_mutually_exclusive_group().add_argument
    stage("--prepare", action="store_true", help=f"only fill the work folder, which needs {needs}")
    stage("--prepared", action="store_true", help="only run, from a filled work folder")
