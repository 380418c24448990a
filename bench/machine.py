"""What this machine offers."""

import ctypes.util
import os
import re
from pathlib import Path

import harness

OPENCL_LOADER = "libOpenCL.so.1"
NVIDIA_OPENCL = "libnvidia-opencl.so.1"


def _first_line(*command: str) -> str | None:
    try:
        done = harness.execute(command)
    except harness.Failure:
        return None
    return (done.stdout or done.stderr).strip().partition("\n")[0] or None


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0))


def nvidia_gpu() -> str | None:
    """The first NVIDIA GPU's name and driver version."""
    return _first_line("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")


def describe(java: str, gpu: str | None) -> dict[str, str]:
    """The hardware and the JDK, for quoting beside the figures."""
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "CPU": f"{model[1] if model else 'unknown'}, {cores()} cores",
        "GPU": gpu or "none",
        "Java": _first_line(java, "--version") or "unknown",
    }


def opencl_environment(scratch: Path, spare_loader: Path, has_gpu: bool) -> dict[str, str]:
    """An environment that finds OpenCL on hosts that have NVIDIA's driver but do not register it."""
    env = dict(os.environ)
    if not ctypes.util.find_library("OpenCL"):
        toolkit = Path(env.get("CUDA_HOME", "/usr/local/cuda"), "lib64")
        folders = [env.get("LD_LIBRARY_PATH", ""), str(toolkit), str(spare_loader)]
        env["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    registered = any("nvidia" in icd.read_text() for icd in Path("/etc/OpenCL/vendors").glob("*.icd"))
    if has_gpu and not registered:
        (scratch / "nvidia.icd").write_text(NVIDIA_OPENCL + "\n")
        # Loaders differ in which of the two they read.
        env.setdefault("OCL_ICD_VENDORS", f"{scratch}/")
        env.setdefault("OCL_ICD_FILENAMES", NVIDIA_OPENCL)
    return env


def opencl_loader() -> Path | None:
    """The system's OpenCL loader."""
    return next((path for folder in ("lib/x86_64-linux-gnu", "lib64", "lib")
                 if (path := Path("/usr", folder, OPENCL_LOADER)).exists()), None)
