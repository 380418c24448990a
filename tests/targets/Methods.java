import dev.bromo.FloatArray;
import dev.bromo.KernelContext;
import dev.bromo.Struct;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** What the tests give to {@code bromo compile}. */
public final class Methods {
    private static final int[] SQUARES = {0, 1, 4, 9};

    private Methods() {}

    record Body(double mass, double[] position) {}

    interface Samples extends Struct {
        float value(int i);
    }

    /** Not initialized until a kernel reaches it. */
    static final class Late {
        static float scale = 2;

        static {
            System.out.println("initialized");
        }

        private Late() {}
    }

    static void saxpy(float[] x, float[] y, float a, int i) {
        y[i] = a * x[i] + y[i];
    }

    static void mixed(double[] out, int whole, float single, long wide, double real, int i) {
        out[i] = whole + single + wide + real;
    }

    private static void objects(Body[] bodies, double[][] rows, AtomicLong count, int i) {
        rows[i][SQUARES[i & 3]] = bodies[i].mass() * bodies[i].position()[0] * Late.scale;
        count.incrementAndGet();
    }

    static void mirror(KernelContext kc, Samples from, FloatArray to, int size) {
        float[] tile = kc.sharedFloats(size);
        tile[kc.localIndex()] = from.value(kc.x());
        kc.barrier();
        to.set(kc.x(), tile[size - 1 - kc.localIndex()]);
    }

    static void overloaded(int[] out, int i) {
        out[i] = 1;
    }

    static void overloaded(long[] out, int i) {
        out[i] = 1;
    }

    static void prints(int i) {
        System.out.println(i);
    }

    static void printsRarely(int[] values, int i) {
        if (values[i] < 0) {
            System.out.println(i);
        }
    }

    static void unknownClass(List<Integer> values, int i) {
        values.get(i);
    }

    static void noIndex(float[] x) {
        x[0] = 0;
    }
}
