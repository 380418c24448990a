"""Builds the ISPC versions of the workloads, as static programs that pick the widest target when they start."""

import shutil
import tempfile
from pathlib import Path

import harness
import workloads

INSTALLED = harness.ROOT / "build/ispc/bin/ispc"
# For each target, how the names of its vector functions on doubles end in SVML, and how they start in glibc.
TARGETS = {"sse4-i32x4": ("2", "_ZGVbN2v_"), "avx2-i32x8": ("4_l9", "_ZGVdN4v_"),
           "avx512skx-i32x16": ("8_z0", "_ZGVeN8v_")}
# ISPC's own library computes these on doubles one lane at a time. Told to use SVML, it calls vector functions, and the
# linker supplies glibc's in their place.
VECTOR_MATH = [f"-Wl,--defsym=__svml_{function}{svml}={glibc}{function}"
               for function in ("sin", "cos", "exp", "log") for svml, glibc in TARGETS.values()]
ISPC_FLAGS = ["-O3", "--pic", "--opt=disable-fma", "--math-lib=svml", "--wno-perf", "--werror",
              f"--target={','.join(TARGETS)}"]
HOST_FLAGS = ["-O3", "-std=c++17", "-ffp-contract=off", "-fopenmp", "-Wall", "-Wextra", "-Werror", "-static", "-s"]


def compiler() -> str | None:
    """The one that `make bench` installed, or else the one on the path."""
    return shutil.which(str(INSTALLED)) or shutil.which("ispc")


def build(ispc: str, workload: str, program: Path) -> None:
    """Compiles a workload's kernels, and links them with its host code."""
    kernels = workloads.ISPC[workload]
    with tempfile.TemporaryDirectory(prefix="bromo-ispc-") as folder:
        header = Path(folder, "kernels.h")
        harness.execute([ispc, *ISPC_FLAGS, kernels, "-o", Path(folder, "kernels.o"), "-h", header])
        harness.execute(["g++", *HOST_FLAGS, *VECTOR_MATH, "-include", header, kernels.with_suffix(".cpp"),
                         *sorted(Path(folder).glob("*.o")), "-o", program])
