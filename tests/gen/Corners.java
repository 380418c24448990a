import dev.bromo.Accelerator;
import dev.bromo.Range;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** What the Gen back end builds out of other operations, on the inputs that are hardest for it. */
public final class Corners {
    private static final int COUNT = 20_000;
    private static final int GROUP = 40;

    private Corners() {}

    private static void same(String what, long[] expected, long[] actual) {
        int at = Arrays.mismatch(expected, actual);
        if (at >= 0) {
            throw new AssertionError(what + " of input " + at + " is " + actual[at] + ", not " + expected[at]);
        }
    }

    private static void check(String what, IntToLongFunction function) {
        same(what, IntStream.range(0, COUNT).mapToLong(function).toArray(),
                IntStream.range(0, COUNT).parallel().mapToLong(function).toArray());
    }

    /** Of every length and both signs, and often next to a power of two. */
    private static long[] longs(Random random) {
        long[] values = new long[COUNT];
        for (int i = 0; i < COUNT; i++) {
            long size = random.nextInt(3) == 0 ? (1L << random.nextInt(64)) + random.nextInt(3) - 1
                    : random.nextLong() >> random.nextInt(64);
            values[i] = size == 0 ? Long.MIN_VALUE : random.nextBoolean() ? size : -size;
        }
        return values;
    }

    private static void integers(long[] x, long[] y) {
        check("division", i -> x[i] / y[i] * 31 + x[i] % y[i]);
        check("an exact division", i -> (x[i] / y[i] * y[i] - (i & 1)) / y[i]);
        check("division by constants", i -> x[i] / 1_000_003 ^ x[i] % 10 ^ x[i] / 2 ^ x[i] % 4096 ^ x[i] / -7);
        check("int division", i -> (int) x[i] / 7 * 31L + (int) x[i] % 641
                + (int) x[i] / 8 + (int) x[i] / Integer.MAX_VALUE);
        check("the high product", i -> Math.multiplyHigh(x[i], y[i]));
        check("bit counts", i -> Long.bitCount(x[i]) << 16 | Long.numberOfLeadingZeros(x[i]) << 8
                | Long.numberOfTrailingZeros(y[i]));
        check("bytes of an int", i -> ((int) x[i] >> 24 & 255) + ((int) x[i] >>> 16 & 65535)
                + ((int) y[i] >> 8 & 65535));
    }

    private static void reals(long[] x, long[] y) {
        check("double division",
                i -> Double.doubleToLongBits((double) x[i] / y[i] + Double.longBitsToDouble(x[i]) / y[i]));
        check("float division",
                i -> Float.floatToIntBits((float) x[i] / y[i] + Float.intBitsToFloat((int) x[i]) / y[i]));
        check("the double root", i -> Double.doubleToLongBits(Math.sqrt(x[i])));
        check("the float root", i -> Float.floatToIntBits((float) Math.sqrt((float) x[i])));
        check("rounding", i -> {
            double value = x[i] / 4.0;
            return Double.doubleToLongBits(Math.floor(value)) * 31 + Double.doubleToLongBits(Math.ceil(value)) * 17
                    + Double.doubleToLongBits(Math.rint(value));
        });
    }

    /** The update becomes a compare-and-swap of the whole word, which the later read must not be taken to precede. */
    private static void checkedUpdate() {
        int[] places = IntStream.range(0, COUNT).map(i -> i * 7 % COUNT).toArray();
        short[] counts = new short[COUNT];
        long[] actual = IntStream.range(0, COUNT).parallel().mapToLong(i -> {
            int place = places[i];
            counts[place] += 3;
            return counts[place];
        }).toArray();
        same("a checked update", IntStream.range(0, COUNT).mapToLong(i -> 3).toArray(), actual);
    }

    private static void sharedMemory(Accelerator accelerator, long[] x) {
        long[] actual = new long[GROUP];
        accelerator.compute(cc -> cc.dispatch(Range.of(GROUP).inGroupsOf(GROUP), kc -> {
            long[] totals = kc.sharedLongs(3);
            byte[] bytes = kc.sharedBytes(GROUP);
            short[] shorts = kc.sharedShorts(GROUP);
            int lane = kc.localX();
            bytes[lane] = (byte) x[lane];
            shorts[lane] = (short) x[lane];
            kc.atomicAdd(totals, lane % 3, x[lane]);
            kc.barrier();
            actual[lane] = totals[lane % 3] + bytes[GROUP - 1 - lane] + shorts[lane / 2] + bytes[1];
        }));
        same("shared memory", IntStream.range(0, GROUP).mapToLong(lane ->
                IntStream.range(0, GROUP).filter(other -> other % 3 == lane % 3).mapToLong(other -> x[other]).sum()
                        + (byte) x[GROUP - 1 - lane] + (short) x[lane / 2] + (byte) x[1]).toArray(), actual);
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long[] x = longs(random);
        long[] y = longs(random);
        integers(x, y);
        reals(x, y);
        checkedUpdate();
        try (Accelerator accelerator = Accelerator.open()) {
            sharedMemory(accelerator, x);
        }
        System.out.println("matches plain Java");
    }
}
