import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Collections must finish while one item runs for seconds, whether or not its loop has a known bound. */
public final class LongItem {
    private static final int STEPS = 1_500_000_000;

    public static void main(String[] args) {
        AtomicInteger collections = new AtomicInteger();
        Expect.inBackground(() -> {
            while (true) {
                Thread.sleep(50);
                // A collection that a critical section blocks may be dropped rather than delayed.
                long before = collectionsSoFar();
                System.gc();
                collections.addAndGet(collectionsSoFar() > before ? 1 : 0);
            }
        });
        for (boolean bounded : new boolean[] {true, false}) {
            launch(bounded, 1000);
            int before = collections.get();
            launch(bounded, STEPS);
            int during = collections.get() - before;
            Expect.that(during >= 4, "only " + during + " collections finished; bounded: " + bounded);
        }
    }

    private static long collectionsSoFar() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    private static void launch(boolean bounded, int steps) {
        double[] out = new double[1];
        if (bounded) {
            IntStream.range(0, 1).parallel().forEach(i -> {
                double x = i;
                for (int step = 0; step < steps; step++) {
                    x += 1;
                }
                out[i] = x;
            });
        } else {
            IntStream.range(0, 1).parallel().forEach(i -> {
                double x = i;
                while (x < steps) {
                    x += 1;
                }
                out[i] = x;
            });
        }
        Expect.that(out[0] == steps, "wrong result");
    }
}
