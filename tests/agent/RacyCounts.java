import java.util.Arrays;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

/** Counts without synchronisation. Lanes that did the same would keep one update in each vector. */
public final class RacyCounts {
    private static final int ITEMS = 1 << 20;

    public static void main(String[] args) {
        int[] bins = new int[ITEMS];
        Arrays.setAll(bins, i -> i >> 10);
        int[] counts = new int[ITEMS >> 10];
        IntStream.range(0, ITEMS).parallel().forEach(i -> counts[bins[i]]++);
        // The JVM's threads take runs of items, so they can meet only in the bins where those runs end.
        boolean alone = Runtime.getRuntime().availableProcessors() == 1;
        int contended = alone ? 0 : 8 * (ForkJoinPool.getCommonPoolParallelism() + 1);
        long wrong = Arrays.stream(counts).filter(count -> count != 1 << 10).count();
        Expect.that(wrong <= Math.min(contended, counts.length / 2), wrong + " bins lost updates");
    }
}
