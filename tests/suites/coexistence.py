"""Bromo beside what else a JVM may have: a security manager, other agents, other internals and many class loaders."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from suites.core import Context, Done, Jdk, Skip, Test, require, require_equal, require_match, run
from suites.kernels import COPYING

SOURCES = harness.ROOT / "tests/coexistence"
FIRST_JDK_WITHOUT_SECURITY_MANAGER = 24
FIRST_JDK_THAT_DENIES_NATIVE_ACCESS = 24
MOST_BYTES_FOR_A_LOADER = 500
OFFLOADED = "Steps$Grid::fill"


@dataclass(frozen=True)
class Jvm:
    """Runs the programs of tests/coexistence on one JDK, for one test."""

    context: Context
    jdk: Jdk
    folder: Path

    def start(self, flags: Sequence[str], *program: str | Path, status: int | None = 0) -> Done:
        """Runs a program with exactly these flags."""
        classes = self.context.classes(*sorted(SOURCES.glob("*.java")))
        return run([self.jdk.java, *flags, "-cp", classes, *program], status=status)

    def agent(self, device: str = "cpu", offload: str = OFFLOADED, **properties: str | Path) -> list[str]:
        """The flags for Bromo, with a report."""
        return self.context.agent(device=device, offload=offload, report=self.folder / "report.json", **properties)

    def steps(self, flags: Sequence[str], *program: str) -> str:
        """Runs Steps, or a program that calls it. Gives what is said on standard error, but for the JVM's warnings."""
        done = self.start(flags, *(program or ["Steps"]))
        require_equal(done.stdout, self.context.once(SOURCES, lambda: self.start([], "Steps").stdout), "the frame")
        return re.sub(r"(?m)^WARNING: .*\n", "", done.stderr)

    def places(self) -> list[str]:
        """Where the last run's work went."""
        return sorted(harness.launches(harness.read_report(self.folder / "report.json")))

    def need_security_manager(self) -> None:
        """Skips the test if this JDK has none."""
        if self.jdk.version >= FIRST_JDK_WITHOUT_SECURITY_MANAGER:
            raise Skip(f"{self.jdk} has no security manager")

    def granting_policy(self) -> str:
        """The flag for a policy that trusts Bromo's jar, and nothing else."""
        policy = self.folder / "policy"
        policy.write_text(f'grant codeBase "file:{harness.JAR}" {{ permission java.security.AllPermission; }};')
        return f"-Djava.security.policy={policy}"


def a_security_manager_leaves_bromo_off(jvm: Jvm) -> None:
    jvm.need_security_manager()
    said = jvm.steps(["-Djava.security.manager", *jvm.agent("auto")])
    require_match(r"\Abromo: streams stay on the JVM: the security manager must grant .*\n\Z", said, "standard error")


def a_security_manager_that_trusts_the_jar_lets_it_work(jvm: Jvm) -> None:
    jvm.need_security_manager()
    # With an empty cache and no offloaded method, the JDK is checked under the program's own frames.
    for flag, offload, program in (("-Djava.security.manager", "", ["Steps"]),
                                   ("-Djava.security.manager=allow", OFFLOADED, ["Guarded", "standard"])):
        flags = [flag, jvm.granting_policy(), *jvm.agent(offload=offload, cache=jvm.folder / "cache")]
        require_equal(jvm.steps(flags, *program), "", "standard error")
        require_equal(jvm.places(), ["cpu"], "the places")


def a_later_security_manager_stops_compilation(jvm: Jvm) -> None:
    jvm.need_security_manager()
    said = jvm.steps(["-Djava.security.manager=allow", *jvm.agent()], "Guarded", "standard")
    require_match(r"\Abromo: nothing more is compiled: the security manager must grant .*\n\Z", said, "standard error")


def a_security_manager_may_refuse_the_glue_everything(jvm: Jvm) -> None:
    jvm.need_security_manager()
    for device in ("cpu", "auto"):
        jvm.steps(["-Djava.security.manager=allow", *jvm.agent(device)], "Guarded", "strict")


def denied_native_access_leaves_bromo_off(jvm: Jvm) -> None:
    if jvm.jdk.version < FIRST_JDK_THAT_DENIES_NATIVE_ACCESS:
        raise Skip(f"{jvm.jdk} cannot deny native access")

    def flags(device: str) -> list[str]:
        return ["--illegal-native-access=deny", *(flag for flag in jvm.agent(device) if flag != harness.NATIVE_ACCESS)]

    advice = f"native access is denied; {harness.NATIVE_ACCESS} allows it\n"
    require_equal(jvm.steps(flags("auto")), f"bromo: streams stay on the JVM: {advice}", "standard error")
    require_equal(jvm.start(flags("cpu"), "Steps", status=1).stderr, f"bromo: bromo.device is cpu, but {advice}",
                  "standard error")
    require_equal(jvm.steps(["--illegal-native-access=deny", *jvm.agent()]), "", "standard error")


def a_running_loop_keeps_its_arrays_and_its_lines(jvm: Jvm) -> None:
    log = jvm.steps([*COPYING, *jvm.agent(log="true")])
    require_match(r"arrays may stay on the device in Steps.run\n(.*\n)*.* 0 bytes up, 0 down\n", log, "the log")


def _swap(jvm: Jvm, kind: str, is_first: bool) -> None:
    jar, source = jvm.folder / "swapper.jar", jvm.folder / "Rule.java"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF",
                         "Premain-Class: Swapper\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n")
    source.write_text(re.sub("Rule::(twice|next)", lambda found: "Rule::next" if found[1] == "twice" else "Rule::twice",
                             (SOURCES / "Rule.java").read_text()))
    harness.compile_java([source], jvm.folder)
    other = [f"-javaagent:{jar}={kind}"]
    bromo = jvm.agent(offload="Rule::fill")
    # JDK 17 itself forgets a redefinition when a transformer has changed the class, so it sets the standard.
    program: list[str | Path] = ["Swapper", jvm.folder / "Rule.class"]
    expected = jvm.start(other, *program).stdout
    require_match(r"\A21\n22\n", expected, "the plain JVM's output")
    done = jvm.start([*other, *bromo] if is_first else [*bromo, *other], *program)
    require_equal(done.stdout + done.stderr, expected, "the output")
    require_equal(jvm.places(), ["cpu"], "the places")


def _require_off(jvm: Jvm, patch: Path, why: str) -> None:
    said = jvm.steps([f"--patch-module=java.base={patch}", *jvm.agent("auto")])
    require_match(rf"\Abromo: \w+ stays? on the JVM.*will not do: .*{why}.*\n\Z", said, "standard error")


def _rename(jvm: Jvm, name: str, why: str) -> None:
    jvm.start([], "OtherJdk", jvm.folder, name)
    _require_off(jvm, jvm.folder, why)


def a_new_abstract_method_leaves_bromo_off(jvm: Jvm) -> None:
    # The cache's note that the JDK itself will do must not count for the patched one.
    require_equal(jvm.steps(jvm.agent()), "", "standard error")
    source = jvm.folder / "source/Runnable.java"
    source.parent.mkdir()
    source.write_text("package java.lang; public interface Runnable { void run(); void rest(); }")
    run(["javac", f"--patch-module=java.base={source.parent}", "--release=17", "-d", jvm.folder / "patch", source])
    _require_off(jvm, jvm.folder / "patch", "Runnable.rest is a method that Bromo does not know")


def an_unloaded_class_loader_leaves_nothing_behind(jvm: Jvm) -> None:
    # With no JIT, and this collector, the JVM's own use of memory is steady.
    agent = jvm.context.agent(device="cpu", offload=OFFLOADED)
    done = jvm.start(["-Xint", "-XX:+UseSerialGC", "-Xmx256m", *agent], "Loaders", status=None)
    if "systemNativeHeapInfo" in done.stderr:
        raise Skip(f"{jvm.jdk} does not show malloc's heap")
    require_equal(done.stderr, "", "standard error")
    require(max(map(int, done.stdout.split())) <= MOST_BYTES_FOR_A_LOADER,
            f"the bytes that each leaves in Java's heap, and in malloc's: {done.stdout}")


CHECKS: list[Callable[[Jvm], None]] = [
    a_security_manager_leaves_bromo_off, a_security_manager_that_trusts_the_jar_lets_it_work,
    a_later_security_manager_stops_compilation, a_security_manager_may_refuse_the_glue_everything,
    denied_native_access_leaves_bromo_off, a_running_loop_keeps_its_arrays_and_its_lines,
    a_new_abstract_method_leaves_bromo_off, an_unloaded_class_loader_leaves_nothing_behind,
]
# A name inside java.util.stream, and what Bromo says when it is gone.
RENAMED = {"opWrapSink": "opWrapSink is missing", "sourceOrOpFlags": "sourceOrOpFlags is missing",
           "previousStage": "not as", "evaluateToArrayNode": "cannot be hooked"}


def tests(context: Context) -> Iterator[Test]:
    """Every check on every JDK."""
    def on(jdk: Jdk, name: str, check: Callable[[Jvm], None]) -> Test:
        return Test(f"{name}, {jdk}", lambda: check(Jvm(context, jdk, context.new_folder())))

    for jdk in context.jdks:
        for check in CHECKS:
            yield on(jdk, check.__name__.replace("_", " "), check)
        for name, why in RENAMED.items():
            yield on(jdk, f"streams without {name} leave Bromo off", partial(_rename, name=name, why=why))
        for kind, is_first in (("plain", False), ("transforming", False), ("transforming", True), ("eager", True)):
            yield on(jdk, f"the hot swap of {'an earlier' if is_first else 'a later'}, {kind} agent holds",
                     partial(_swap, kind=kind, is_first=is_first))
