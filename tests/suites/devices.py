"""What keeps a device from harming the program: its failures, its time, its memory, its stack and its signals."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import harness
from suites import faults, targets
from suites.core import Context, Done, Jdk, Test, need_device, require, require_equal, require_match, run

SOURCES = harness.ROOT / "tests/devices"
LIVE_VALUES = 1500


def _java(context: Context, flags: Sequence[str], *program: str | Path, env: Mapping[str, str] | None = None,
          jdk: Jdk | None = None, classes: Path | None = None) -> Done:
    class_path = f"{classes or targets.compiled(context, SOURCES)}:{harness.JAR}"
    return run([(jdk or context.jdks[-1]).java, *flags, "-cp", class_path, *program],
               env={**context.cache_env, **(env or {})}, timeout=300)


def _on(context: Context, device: str, *program: str, flags: Sequence[str] = (), env: Mapping[str, str] | None = None,
        jdk: Jdk | None = None, classes: Path | None = None) -> tuple[Done, list[harness.Site]]:
    report = context.new_folder() / "report.json"
    done = _java(context, [*context.agent(device=device, report=report), *flags], *program, env=env, jdk=jdk,
                 classes=classes)
    return done, harness.read_report(report)


def _each_opencl_call_fails(context: Context, failure: str) -> None:
    trial = faults.Trial(context, context.jdks[-1], context.new_folder())
    env = targets.disguise(context, "discrete") | context.cache_env | {"FAILURE": failure}
    number = faults.fail_each_in_turn(trial, "opencl", "FAILING_CALL", env, "a driver call fails\n", whole=True)
    require(number > 20, f"only {number} calls were seen")


def each_cuda_call_fails_without_losing_the_device(context: Context) -> None:
    trial = faults.Trial(context, context.jdks[0], context.new_folder())
    out_of_memory = faults.STAND_IN_DRIVER | {"FAILING_ERROR": "2"}
    number = faults.fail_each_in_turn(trial, "cuda", "FAILING_CALL", out_of_memory, "a driver call fails\n")
    require(number > 30, f"only {number} calls were seen")


def auto_releases_a_cuda_context_that_it_does_not_use(context: Context) -> None:
    log = context.new_folder() / "log"
    log.touch()
    _java(context, context.agent(), "Hot", log, "released", classes=targets.classes(context),
          env=faults.STAND_IN_DRIVER | {"CONTEXT_LOG": str(log)})


def _watched(context: Context, device: str, name: str) -> tuple[list[int], harness.Site]:
    """Gives the threads of each OpenCL kernel, and the report."""
    need_device(device)
    env = targets.disguise(context, "") | {"BROMO_WATCHDOG": "1", "FAILING_CALL": "0"}
    done, (site,) = _on(context, device, "Watched", name, env=env)
    require_equal(done.stdout, _java(context, [], "Watched", name).stdout, "the output")
    return [int(threads) for threads in re.findall(r"a kernel has (\d+)", done.stderr)], site


def _watchdog_cuts_a_launch(context: Context, device: str) -> None:
    parts, site = _watched(context, device, "many")
    harness.require_offload([site], device, timed=True)
    require(device != "opencl" or (len(parts) > 1 and parts[0] < sum(parts) / 2), f"the parts have {parts} threads")


def _watchdog_stops_an_item(context: Context, device: str, name: str) -> None:
    _, site = _watched(context, device, name)
    require(site.runs.get(device) and 0 < site.handed_back < 100, f"not just the long item was handed back: {site}")


def _watchdog_declines_long_items(context: Context, device: str) -> None:
    parts, site = _watched(context, device, "counted")
    require_equal(parts, [], "the kernels")
    require_match("watchdog", site.declined, "the reason")


def _atomics_order_accesses(context: Context, device: str, groups: int, fence: str) -> None:
    need_device(device)
    dump = context.new_folder()
    done, sites = _on(context, device, "SecondSums", str(groups), flags=[f"-Dbromo.dump={dump}"])
    require_equal(done.stdout, "0\n", "the number of wrong sums")
    harness.require_offload(sites, device, timed=True)
    # A CPU keeps this order without being asked.
    require(any(fence.encode() in path.read_bytes() for path in dump.iterdir()), f"the code has no {fence}")


def a_large_frame_does_not_overflow_a_full_stack(context: Context) -> None:
    def each(line: str) -> str:
        return "\n".join(line.format(k, (k + 1) % LIVE_VALUES) for k in range(LIVE_VALUES))

    folder = context.new_folder()
    (folder / "Deep.java").write_text(f"""class Deep {{
        static long item(long i) {{
            {each("long x{0} = i * {0};")}
            for (int turn = 0; turn < i % 3; turn++) {{ {each("x{0} ^= x{1};")} }}
            long sum = 0; {each("sum += x{0};")} return sum;
        }}
        static long down(int depth, long[] out) {{
            if (depth > 0) return down(depth - 1, out) + 1;
            java.util.stream.IntStream.range(0, out.length).parallel().forEach(i -> out[i] = item(i));
            return out[5];
        }}
        public static void main(String[] args) {{
            long[] out = new long[16];
            System.out.println(down(0, out) == item(5));
            try {{
                for (int depth = 0; ; depth += 50) down(depth, out);
            }} catch (StackOverflowError expected) {{
                System.out.println("overflowed");
            }}
        }}
    }}""")
    harness.compile_java([folder / "Deep.java"], folder)
    done, (site,) = _on(context, "cpu", "Deep", flags=["-Xss256k", "-Xint"], classes=folder)
    require_equal(done.stdout, "true\noverflowed\n", "the output")
    require(site.runs.get("cpu", 0) > 5, f"it did not run on cpu: {site}")


def _scratch(context: Context, device: str, megabytes: int, length: int) -> tuple[int, list[harness.Site]]:
    """Gives the peak resident size, and the report."""
    flags = ["-Xmx64m", f"-Dlength={length}"]
    done, sites = _on(context, device, "Scratch", flags=[*flags, f"-Dbromo.memory={megabytes}m"])
    result, peak = done.stdout.split()
    require_equal(result, _java(context, flags, "Scratch").stdout.split()[0], "the result")
    return int(peak), sites


def _scratch_keeps_to_the_budget(context: Context, device: str) -> None:
    baseline, _ = _scratch(context, device, 48, 16)
    peak, (site,) = _scratch(context, device, 48, 1 << 19 if device == "cpu" else 30_000)
    require_equal(site.runs, {device: 2}, "the runs")
    require(peak < baseline + 48 + 64, f"the peak is {peak} MB, against {baseline} MB with short arrays")


def scratch_that_cannot_fit_stays_on_the_jvm(context: Context) -> None:
    _, (site,) = _scratch(context, "cpu", 12, 1 << 21)
    require_match("bromo.memory", site.declined, "the reason")


def the_llvm_helper_exits_when_idle_and_comes_back(context: Context) -> None:
    done, sites = _on(context, "cpu", "IdleHelper", flags=[f"-Dbromo.cache={context.new_folder()}"])
    require_equal(done.stdout, "true\n81\n", "the output")
    require_equal(harness.launches(sites), {"cpu": 2}, "the launches")


def opencl_keeps_handlers_that_the_program_installs(context: Context) -> None:
    done, sites = _on(context, "opencl", "Handlers", env={"POCL_KERNEL_CACHE": "0"})
    require("true" not in done.stdout, f"changes were undone: {done.stdout}")
    require_equal(harness.launches(sites), {"opencl": 2}, "the launches")


def _gives_up_pins(context: Context, jdk: Jdk) -> None:
    # Open critical sections stop this collector on every JDK.
    done, (site,) = _on(context, "cpu", "Stalls", flags=["-XX:+UseParallelGC", "-Xmx1g", "-Xmn32m"], jdk=jdk)
    require(int(done.stdout) < 500, f"another thread stalled for {done.stdout.strip()} ms")
    require_equal(site.runs, {"cpu": 2}, "the runs")


CHECKS: list[Callable[[Context], None]] = [
    each_cuda_call_fails_without_losing_the_device, auto_releases_a_cuda_context_that_it_does_not_use,
    scratch_that_cannot_fit_stays_on_the_jvm, the_llvm_helper_exits_when_idle_and_comes_back,
    opencl_keeps_handlers_that_the_program_installs, a_large_frame_does_not_overflow_a_full_stack]


def tests(context: Context) -> Iterator[Test]:
    """`cuda` needs a GPU, except where a stand-in plays its driver."""
    for failure in ("refused", "dead", "hidden"):
        yield Test(f"each OpenCL call in turn is {failure}", partial(_each_opencl_call_fails, context, failure))
    for check in CHECKS:
        yield Test(check.__name__.replace("_", " "), partial(check, context))
    for device in ("opencl", "cuda"):
        yield Test(f"a watchdog cuts a launch on {device}", partial(_watchdog_cuts_a_launch, context, device))
        yield Test(f"a watchdog declines long items on {device}",
                   partial(_watchdog_declines_long_items, context, device))
        for name in ("search", "recursion"):
            yield Test(f"a watchdog stops a long {name} on {device}",
                       partial(_watchdog_stops_an_item, context, device, name))
    for device, groups, fence in (("cpu", 64, "fence acq_rel"), ("opencl", 64, "device_fence();"),
                                  ("hsail", 4, "memfence_scar"), ("cuda", 16384, "membar.gl")):
        yield Test(f"atomics order other accesses on {device}",
                   partial(_atomics_order_accesses, context, device, groups, fence))
    for device in ("cpu", "opencl"):
        yield Test(f"scratch memory keeps to the budget on {device}",
                   partial(_scratch_keeps_to_the_budget, context, device))
    for jdk in context.jdks:
        yield Test(f"a long item gives up its pins, {jdk}", partial(_gives_up_pins, context, jdk))
