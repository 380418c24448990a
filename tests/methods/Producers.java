import dev.bromo.Graph;
import dev.bromo.GraphProducer;
import dev.bromo.GraphProducers;
import dev.bromo.Offload;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The replacements give other results than their originals, so that it shows which ran. Math.hypot is offloaded. */
public class Producers {
    final int offset = 100;

    static double taxicab(double x, double y) {
        return Math.abs(x) + Math.abs(y);
    }

    static double never(double x, double y) {
        return -1;
    }

    int shifted(int value) {
        return value + offset;
    }

    static int shiftedTwice(Producers self, int value) {
        return self.shifted(self.shifted(value));
    }

    @Offload
    static double[] lengths(int n) {
        double[] lengths = new double[n];
        for (int i = 0; i < n; i++) {
            lengths[i] = Math.hypot(3 * i, 4 * i) + Math.cbrt(8);
        }
        return lengths;
    }

    @Offload
    static short launched(byte small, boolean twice, float[] data) {
        return small;
    }

    @Offload
    static int elsewhere(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) {
            sum += i % 3;
        }
        return sum;
    }

    @Offload
    static int mistyped(int value) {
        return value;
    }

    private static Method method(String name) {
        return Arrays.stream(Producers.class.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findAny()
                .orElseThrow();
    }

    private static GraphProducer replacing(String original, String device, String replacement) {
        return (method, asked) -> method.getName().equals(original) && asked.equals(device)
                ? Graph.of(method(replacement)) : null;
    }

    private static double inStream() {
        return IntStream.range(0, 100).parallel().mapToDouble(i -> Math.hypot(3, 4 + i / 100)).sum();
    }

    private static void expect(String what, double actual, double expected) {
        if (actual != expected) {
            throw new AssertionError(what + ": " + actual + ", not " + expected);
        }
    }

    public static void main(String[] args) {
        expect("before registration, inlined", lengths(50)[1], 7);
        expect("before registration, in a stream", inStream(), 500);
        GraphProducers.register((method, device) -> null, replacing("hypot", "cpu", "taxicab"),
                replacing("hypot", "cpu", "never"), replacing("shifted", "cpu", "shiftedTwice"),
                replacing("elsewhere", "cuda", "mistyped"), replacing("mistyped", "cpu", "never"),
                (method, device) -> !method.getName().equals("launched") ? null : Graph.launching(arguments ->
                        (short) (launched((byte) arguments[0], false, null) * ((boolean) arguments[1] ? 2 : 1))));
        expect("the first answer beats the substitution, as root", Math.hypot(3, 4), 7);
        expect("and when inlined, while cbrt falls through", lengths(50)[1], 9);
        expect("and in a stream that was compiled before", inStream(), 700);
        Producers receiver = new Producers();
        expect("a replacement calls its original", IntStream.range(0, 9).parallel().map(receiver::shifted).sum(), 1836);
        expect("another device keeps the original", elsewhere(300), 300);
        expect("a launcher calls its original", launched((byte) -21, true, null), -42);
        expect("a bad answer leaves the method to the JVM", mistyped(5), 5);
        try {
            GraphProducers.register();
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage());
        }
    }
}
