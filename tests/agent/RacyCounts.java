import java.util.Arrays;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

/** Counts without synchronisation. Lanes that did the same would keep one update in each vector. */
public final class RacyCounts {
    private static final int ITEMS = 1 << 20;

    public static void main(String[] args) {
        int[] counts = new int[ITEMS >> 10];
        IntStream.range(0, ITEMS).parallel().forEach(i -> counts[bin(i)]++);
        // The JVM's threads take runs of items, so they can meet only in the bins where those runs end.
        boolean alone = Runtime.getRuntime().availableProcessors() == 1;
        int contended = alone ? 0 : 8 * (ForkJoinPool.getCommonPoolParallelism() + 1);
        long wrong = Arrays.stream(counts).filter(count -> count != 1 << 10).count();
        Expect.that(wrong <= Math.min(contended, counts.length / 2), wrong + " bins lost updates");
    }

    /** Runs of 1024 items share a bin. The arithmetic changes nothing, but makes vectors worth using. */
    private static int bin(int i) {
        float x = i;
        for (int step = 0; step < 100; step++) {
            x = x * 0.5f + 1;
        }
        return (i >> 10) + (int) (x / 4);
    }
}
