import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Runs the streams that its arguments name, each of which needs something else of a device, and prints hashes. */
public final class Features {
    private static final int SIZE = 1000;

    private Features() {}

    public static void main(String[] args) throws InterruptedException {
        for (String name : args) {
            System.out.println(run(name));
        }
    }

    private static long run(String name) throws InterruptedException {
        int[] ints = new int[SIZE];
        float[] floats = new float[SIZE];
        double[] doubles = new double[SIZE];
        AtomicLong total = new AtomicLong();
        Arrays.setAll(ints, i -> i);
        IntStream items = IntStream.range(0, SIZE).parallel();
        switch (name) {
            case "ints" -> items.filter(i -> i % 3 == 0).forEach(i -> ints[i] *= i);
            case "floats" -> items.forEach(i -> floats[i] = i * Float.MIN_VALUE);
            case "division" -> items.forEach(i -> floats[i] = 7f / i);
            case "doubles" -> items.forEach(i -> doubles[i] = i / 7.0);
            case "atomics" -> items.forEach(i -> total.addAndGet((long) i << 32));
            // Long enough for -Xcheck:jni to look at the signal handlers.
            default -> Thread.sleep(500);
        }
        return Arrays.hashCode(ints) + Arrays.hashCode(floats) + Arrays.hashCode(doubles) + total.get();
    }
}
