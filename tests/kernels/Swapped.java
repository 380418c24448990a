import dev.bromo.Device;
import dev.bromo.DeviceKernel;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;

/** Redefining a class invalidates the kernels that were compiled from it. This is its own agent. */
public final class Swapped {
    private static Instrumentation instrumentation;

    private Swapped() {}

    /** Apart from the class that is running. */
    static final class Rule {
        private Rule() {}

        static int next(int value) {
            return value + 1;
        }
    }

    public static void premain(String arguments, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) throws Exception {
        try (Device device = Device.open("cpu"); InputStream in =
            Swapped.class.getResourceAsStream("Swapped$Rule.class")) {
            DeviceKernel kernel = device.compile(Rule.class.getDeclaredMethod("next", int.class));
            Require.same(5, kernel.call(4));
            instrumentation.redefineClasses(new ClassDefinition(Rule.class, in.readAllBytes()));
            Require.same(false, kernel.isValid());
            Require.thrown(IllegalStateException.class, "redefined", () -> kernel.call(4));
            Require.same(5, device.compile(Rule.class.getDeclaredMethod("next", int.class)).call(4));
        }
    }
}
