"""Faults are injected around the agent. Each must end in the right result, or in one clear message."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import harness
from suites.core import Context, Done, Jdk, Skip, Test, require, require_equal, require_match, run

PROGRAMS = harness.ROOT / "tests/production"
STAND_IN_DRIVER = {"LD_LIBRARY_PATH": str(harness.ROOT / "build/tests/full-gpu")}
NOBODY = 65534


def programs(context: Context) -> Path:
    """The folder of the compiled programs."""
    return context.classes(*sorted(PROGRAMS.glob("*.java")))


@dataclass(frozen=True)
class Trial:
    """One test's JDK and folder."""

    context: Context
    jdk: Jdk
    folder: Path

    def mixed(self, *arguments: str, before: Sequence[str | Path] = (), flags: Sequence[str] = (),
              env: Mapping[str, str] | None = None, **properties: str | Path) -> Done:
        """Runs the program Mixed, which must get its results right, with a temporary folder of its own."""
        report = self.folder / "report.json"
        defaults: dict[str, str | Path] = {"device": "cpu", "report": report}
        agent = self.context.agent(**defaults | properties)
        done = run([*before, self.jdk.java, *flags, f"-Djava.io.tmpdir={self.folder}", *agent, "-cp",
                    programs(self.context), "Mixed", *arguments], env=env)
        require_equal(done.stdout, "right\n", "the output")
        return done

    def require_offload(self) -> None:
        """The last run had every launch on `cpu`."""
        require_equal(list(harness.launches(harness.read_report(self.folder / "report.json"))), ["cpu"], "the places")

    def on_tmpfs(self, options: str) -> list[str | Path]:
        """A command that runs the rest of its words with a file system of its own at folder/cache."""
        (self.folder / "cache").mkdir()
        mount = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                 f'mount -t tmpfs -o mode=700,{options} none "$0" && exec "$@"', str(self.folder / "cache")]
        if run([*mount, "true"], status=None).returncode:
            raise Skip("this machine does not allow a private mount")
        return list(mount)


def fail_each_in_turn(trial: Trial, device: str, counter: str, env: dict[str, str], notice: str,
                      whole: bool = False) -> int:
    """Gives how many there were. A named device that fails as it starts stops the JVM, with a message."""
    command: list[str | Path] = [trial.jdk.java, "-Xcheck:jni", *trial.context.agent(device=device), "-cp",
                                 programs(trial.context)]
    for number in count(1):
        done = run([*command, "Mixed", *([] if whole else ["one"])], status=None, env=env | {counter: str(number)})
        if notice not in done.stderr:
            break
        said = re.sub(r"a kernel has .*\n", "", done.stderr.replace(notice, ""))
        if done.returncode:
            require_match(r"\Abromo: .*(memory|failed).*\n\Z", said, f"the message for failure {number}")
        else:
            require_equal(done.stdout + said, "right\n", f"the output for failure {number}")
    return number


def each_allocation_fails_in_turn(trial: Trial) -> None:
    trial.mixed()
    preload = {"LD_PRELOAD": str(harness.ROOT / "build/tests/failing-allocator.so")}
    number = fail_each_in_turn(trial, "cpu", "FAILING_ALLOCATION", preload, "an allocation fails\n")
    require(number > 30, f"only {number} allocations were seen")


def each_driver_call_fails_in_turn(trial: Trial) -> None:
    number = fail_each_in_turn(trial, "cuda", "FAILING_CALL", STAND_IN_DRIVER, "a driver call fails\n")
    require(number > 30, f"only {number} calls were seen")


def a_lost_device_leaves_loops_to_the_jvm(trial: Trial) -> None:
    trial.mixed(device="cuda", env=STAND_IN_DRIVER | {"FAILING_CALL": "0"})
    for site in harness.read_report(trial.folder / "report.json"):
        require_match("cuStreamSynchronize failed", site.declined, "the reason")


def a_team_gets_its_threads(trial: Trial) -> None:
    classes = trial.context.classes(harness.CASES / "Check.java", harness.CASES / "workloads/Dft.java")
    done = run([trial.jdk.java, *trial.context.agent(device="cuda"), "-cp", classes, "Dft"],
               env=STAND_IN_DRIVER | {"FAILING_CALL": "0"})
    require(int(re.findall(r"a kernel has (\d+)", done.stderr)[0]) >= 4 * 1100, f"too few threads: {done.stderr}")


def chooses_a_gpu(trial: Trial) -> None:
    trial.mixed("one", device="cuda:0", env=STAND_IN_DRIVER)
    for choice, why in (("1", "compute capability 6.0"), ("2", "no GPU '2': the driver shows 2"), ("x", "no GPU 'x'")):
        done = run([trial.jdk.java, *trial.context.agent(device=f"cuda:{choice}"), "-cp", programs(trial.context),
                    "Mixed"],
                   status=1, env=STAND_IN_DRIVER)
        require_match(why, done.stderr, "standard error")


def a_corrupt_cache_is_replaced(trial: Trial) -> None:
    cache = trial.folder / "cache"
    trial.mixed(cache=cache)
    for path in [path for path in cache.rglob("*") if path.is_file()]:
        # A new file, since the helper may still be exiting, and a running program cannot be written to.
        intact = path.read_bytes()
        path.unlink()
        path.write_bytes(bytes(len(intact) // 2) + intact[len(intact) // 2:])
        path.chmod(0o700)
        os.utime(path, (1, 1))
    require_equal(trial.mixed(cache=cache).stderr, "", "standard error")
    trial.require_offload()


def _falls_back(trial: Trial, why: str, before: Sequence[str | Path] = ()) -> None:
    done = trial.mixed(before=before, cache=trial.folder / "cache")
    require_match(rf"\Abromo: using \S+, as bromo.cache will not do: .*{why}.*\n\Z", done.stderr, "standard error")
    trial.require_offload()


def a_cache_that_others_can_write_is_not_used(trial: Trial) -> None:
    (trial.folder / "cache").mkdir()
    (trial.folder / "cache").chmod(0o777)
    _falls_back(trial, "another user can write")
    require_equal(list((trial.folder / "cache").iterdir()), [], "the cache's files")


def a_cache_that_is_a_file_is_not_used(trial: Trial) -> None:
    (trial.folder / "cache").touch()
    _falls_back(trial, "cache")


def a_read_only_cache_is_not_used(trial: Trial) -> None:
    _falls_back(trial, "Read-only", trial.on_tmpfs("ro"))


def a_noexec_cache_is_not_used(trial: Trial) -> None:
    _falls_back(trial, "map segment", trial.on_tmpfs("noexec"))


def a_full_cache_leaves_the_work_to_the_jvm(trial: Trial) -> None:
    # No file may be as large as the LLVM helper.
    done = trial.mixed(before=["prlimit", f"--fsize={8 << 20}"], cache=trial.folder / "cache")
    require_equal(done.stderr, "", "standard error")
    require_match("cannot be unpacked into bromo.cache", "".join(
        site.declined or "" for site in harness.read_report(trial.folder / "report.json")), "the reasons")
    require_equal([path.name.partition("-")[2] for path in (trial.folder / "cache").glob("*-*")], ["libbromo.so"],
                  "the files")


def jvms_that_start_together_share_a_cache(trial: Trial) -> None:
    trials = [Trial(trial.context, trial.jdk, trial.context.new_folder()) for _ in range(4)]
    with ThreadPoolExecutor(len(trials)) as pool:
        for each, done in zip(trials, pool.map(partial(Trial.mixed, cache=trial.folder / "cache"), trials)):
            require_equal(done.stderr, "", "standard error")
            each.require_offload()


def old_versions_leave_the_cache(trial: Trial) -> None:
    cache = trial.folder / "cache"
    cache.mkdir(0o700)
    for age, name in enumerate([*(f"{number}-libbromo.so" for number in range(9)), "ab.cd-libbromo.so", "notes"]):
        (cache / name).touch()
        os.utime(cache / name, (1000 - age, 1000 - age))
    trial.mixed("one", cache=cache)
    require_equal(sorted(path.name for path in cache.iterdir() if path.stat().st_mtime < 2000),
                  ["0-libbromo.so", "1-libbromo.so", "2-libbromo.so", "notes"], "the old files")


def exit_and_interruption_during_a_launch(trial: Trial) -> None:
    for launches in ("0", "20"):
        flags = trial.context.agent(device="cpu", report=trial.folder / "report.json",
                                    timeline=trial.folder / "timeline")
        done = run([trial.jdk.java, *flags, "-cp", programs(trial.context), "Disturbed", launches], status=7)
        require_equal(done.stdout + done.stderr, "", "the output")
    trial.require_offload()
    events = json.loads((trial.folder / "timeline").read_text())
    require({"compile", "upload", "kernel", "commit"} <= {event["name"] for event in events},
            "the timeline lacks a step")
    require(all(event["ph"] == "X" and event["dur"] >= 0 and "Disturbed.java:" in event["args"]["source"]
                for event in events), "an event is malformed")


def beside_a_debugger(trial: Trial) -> None:
    trial.mixed(flags=["-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0"])
    trial.require_offload()


def beside_jacoco(trial: Trial) -> None:
    def fetch() -> Path:
        folder = trial.context.new_folder()
        run(["mvn", "--quiet", "--batch-mode", "--file", PROGRAMS / "pom.xml", "dependency:copy-dependencies",
             f"-DoutputDirectory={folder}"], timeout=600)
        return next(folder.iterdir())

    jacoco = f"-javaagent:{trial.context.once('jacoco', fetch)}=includes=Mixed*,dumponexit=true,destfile="
    trial.mixed(flags=[f"{jacoco}{trial.folder / 'with'}"])
    run([trial.jdk.java, f"{jacoco}{trial.folder / 'without'}", "-cp", programs(trial.context), "Mixed"])
    # The files begin with their sessions' names and times.
    with_bromo, without = ((trial.folder / name).read_bytes().partition(b"Mixed")[2] for name in ("with", "without"))
    require(without and with_bromo == without, "the coverage differs")


def the_jar_alone_runs_for_another_user(trial: Trial) -> None:
    if os.geteuid():
        raise Skip("only root can become another user")
    home = Path(run(["mktemp", "--directory"]).stdout.strip())
    try:
        for source in (harness.JAR, harness.ROOT / "demo/Fractal.java"):
            shutil.copy(source, home)
        os.chown(home, NOBODY, NOBODY)
        done = run(["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "env", "-i", "--chdir", home,
                    trial.jdk.java, harness.NATIVE_ACCESS, "-javaagent:bromo.jar", f"-Djava.io.tmpdir={home}",
                    "-Dbromo.device=cpu", "-Dbromo.report=report.json", "Fractal.java"])
        require_equal(done.stderr, "", "standard error")
        require("cpu" in harness.launches(harness.read_report(home / "report.json")), "nothing ran on cpu")
    finally:
        shutil.rmtree(home)


ON_ONE_JDK: list[Callable[[Trial], None]] = [
    each_allocation_fails_in_turn, each_driver_call_fails_in_turn, a_lost_device_leaves_loops_to_the_jvm,
    a_team_gets_its_threads, chooses_a_gpu, a_corrupt_cache_is_replaced, a_cache_that_others_can_write_is_not_used,
    a_cache_that_is_a_file_is_not_used, a_read_only_cache_is_not_used, a_noexec_cache_is_not_used,
    a_full_cache_leaves_the_work_to_the_jvm, jvms_that_start_together_share_a_cache, old_versions_leave_the_cache,
    the_jar_alone_runs_for_another_user,
]
ON_EACH_JDK: list[Callable[[Trial], None]] = [exit_and_interruption_during_a_launch, beside_a_debugger, beside_jacoco]


def tests(context: Context) -> Iterator[Test]:
    """Only what depends on the JVM runs on every JDK."""
    def start(check: Callable[[Trial], None], jdk: Jdk) -> None:
        check(Trial(context, jdk, context.new_folder()))

    for check in ON_ONE_JDK + ON_EACH_JDK:
        for jdk in context.jdks if check in ON_EACH_JDK else context.jdks[:1]:
            yield Test(f"{check.__name__.replace('_', ' ')}, {jdk}", partial(start, check, jdk))
