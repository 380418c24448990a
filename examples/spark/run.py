#!/usr/bin/env python3
"""Runs RiskJob on two executor processes, without Bromo and with it, and compares the results and the times."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
HOME = BUILD / "spark"
OPENS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("sun.nio.ch", "java.nio", "java.lang.invoke",
                                                                        "java.util")]


def prepare() -> None:
    """Makes a Spark home from Maven's jars, and compiles the job."""
    if not (HOME / "RELEASE").exists():
        subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", HERE / "pom.xml", "dependency:copy-dependencies",
                        f"-DoutputDirectory={HOME / 'jars'}"], check=True)
        (HOME / "RELEASE").touch()
    subprocess.run(["javac", "-proc:none", "-cp", HOME / "jars/*", "-d", HOME / "job", HERE / "RiskJob.java"],
                   check=True)


def run(job: list[str], agent: str) -> tuple[int, int]:
    """Gives the job's result and milliseconds."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"master": "local-cluster[2,1,1024]", "driver.host": "127.0.0.1", "ui.enabled": "false",
                    "local.dir": scratch, "executor.extraClassPath": HOME / "job", "executor.extraJavaOptions": agent}
        environment = {"SPARK_HOME": str(HOME), "SPARK_SCALA_VERSION": "2.12", "SPARK_LOCAL_IP": "127.0.0.1",
                       "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}
        done = subprocess.run(["java", *OPENS, *(f"-Dspark.{name}={value}" for name, value in settings.items()), "-cp",
                               f"{HOME / 'jars/*'}:{HOME / 'job'}", "RiskJob", *job],
                              env=os.environ | environment, capture_output=True, text=True, timeout=600)
    found = re.search(r"^result (\d+) in (\d+) ms$", done.stdout, re.MULTILINE)
    if not found:
        sys.exit(f"the job failed:\n{done.stderr[-3000:]}")
    return int(found[1]), int(found[2])


def main() -> None:
    """Runs the two in turn."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", nargs="?", choices=["risk", "words"], default="risk")
    parser.add_argument("--records", default="10000", help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--flags", default="", help="more JVM flags for the executors that have Bromo")
    options = parser.parse_args()
    prepare()
    agent = f"-javaagent:{BUILD / 'bromo.jar'} {options.flags}"
    rounds = [[run([options.job, options.records], flags) for flags in ("", agent)] for _ in range(options.rounds)]
    results = {result for pair in rounds for result, _ in pair}
    if len(results) > 1:
        sys.exit(f"the results differ: {results}")
    plain, bromo = (statistics.median(ms for _, ms in column) for column in zip(*rounds))
    print(f"result {results.pop()}: {plain} ms without Bromo, {bromo} ms with it ({plain / bromo:.2f}x)")


if __name__ == "__main__":
    main()
