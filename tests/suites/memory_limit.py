"""Measures the memory of a command and its children, and holds them to a limit."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from suites.core import PROGRAMS, Command, require, run

SECONDS = 180


def _by_systemd(limit: int) -> list[str]:
    return ["systemd-run", "--user", "--scope", "--quiet", f"--property=MemoryMax={limit}",
            "--property=MemorySwapMax=0"]


@cache
def _systemd_limits_memory() -> bool:
    show_limit = ["sh", "-c", 'cat "/sys/fs/cgroup$(sed -n s/^0:://p /proc/self/cgroup)/memory.max"']
    return bool(shutil.which("systemd-run")) and run(
        [*_by_systemd(1 << 30), *show_limit], status=None).stdout.strip() == str(1 << 30)


def _own_writable_cgroup() -> Path | None:
    """This process's memory cgroup, if it is of version 1 and may be given a child."""
    found = re.search(r"^\d+:memory:(.*)$", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    folder = found and Path(f"/sys/fs/cgroup/memory{found[1]}")
    return folder if folder and os.access(folder, os.W_OK) else None


@contextmanager
def _limited(limit: int | None, folder: Path) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Gives what to put before a command, and into its environment, to hold it to the limit."""
    if not limit:
        yield [], {}
    elif own := _own_writable_cgroup():
        child = Path(tempfile.mkdtemp(prefix="bromo-test-", dir=own))
        try:
            (child / "memory.limit_in_bytes").write_text(str(limit))
            yield ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(child)], {}
        finally:
            # The LLVM helper ends a moment after the JVM.
            while (child / "cgroup.procs").read_text():
                time.sleep(0.05)
            child.rmdir()
    elif _systemd_limits_memory():
        yield _by_systemd(limit), {}
    else:
        (folder / "proc/self").mkdir(parents=True)
        (folder / "proc/self/cgroup").write_text("0::/\n")
        (folder / "sys/fs/cgroup/memory.max").write_text(f"{limit}\n")
        yield [], {"LD_PRELOAD": str(PROGRAMS / "cgroup-stand-in.so"), "STAND_IN_ROOT": str(folder)}


def _held(pid: int) -> int:
    """The bytes of a process and its descendants that the kernel cannot drop: all but the pages of files."""
    total = 0
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text().splitlines()
        total = sum(int(line.split()[1]) << 10 for line in status if line.startswith(("RssAnon", "RssShmem")))
        program = os.readlink(f"/proc/{pid}/exe")
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                # Until a child starts its own program, it shares its parent's memory.
                total += sum(_held(int(child)) for child in children.read_text().split()
                             if os.readlink(f"/proc/{child}/exe") != program)
    return total


def measure(command: Command, folder: Path, limit: int | None = None) -> tuple[str, int]:
    """A command's output and its peak in bytes, which must be within `limit`.

    Where no cgroup can be made, the command reads stand-ins for a cgroup's files, which are kept up to date.
    """
    group = folder / "sys/fs/cgroup"
    group.mkdir(parents=True)
    peak, deadline = 0, time.monotonic() + SECONDS
    with _limited(limit, folder) as (prefix, env), (folder / "output").open("w") as output:
        with subprocess.Popen([*prefix, *command], stdout=output, stderr=output, env=os.environ | env) as process:
            while process.poll() is None and time.monotonic() < deadline:
                peak = max(peak, held := _held(process.pid))
                (group / "next").write_text(f"{held}\n")
                (group / "next").replace(group / "memory.current")
                time.sleep(0.02)
            process.kill()
    printed = (folder / "output").read_text(errors="replace")
    require(process.returncode == 0, f"exit {process.returncode} at a peak of {peak >> 20} MB: {printed[-1000:]}")
    require(peak <= (limit or peak), f"held {peak >> 20} MB, over the limit of {(limit or 0) >> 20} MB")
    return printed, peak
