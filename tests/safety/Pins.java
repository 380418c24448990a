import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Other threads need the collector while streams run. The heap must be large enough for Bromo to think of pinning: 600 MB. */
public class Pins {
    static volatile Object sink;

    static void stream(int[] values) {
        IntStream.range(0, values.length).parallel().forEach(i -> values[i] = Variants.churn(values[i], 300));
    }

    /** Its streams have been compiled by the time that it returns. */
    static Variants.Repeating streaming(int threads) {
        stream(new int[100_000]);
        ThreadLocal<int[]> own = ThreadLocal.withInitial(() -> new int[100_000]);
        return new Variants.Repeating(threads, () -> stream(own.get()));
    }

    public static void systemGcCollects() throws Exception {
        try (var streams = streaming(2)) {
            for (int round = 0; round < 12; round++) {
                sink = new int[10];
                WeakReference<Object> weak = new WeakReference<>(sink);
                // Only a full collection frees an old object.
                System.gc();
                System.gc();
                Thread.sleep(round % 4 == 0 ? 300 : 20);
                sink = null;
                System.gc();
                Variants.expect(weak.refersTo(null), "an object survived System.gc()");
            }
        }
    }

    /** With room for only one of them, the JDK calls System.gc() to free the last. */
    public static void directBuffersAreFreed() throws Exception {
        try (var streams = streaming(2)) {
            for (int round = 0; round < 5; round++) {
                sink = ByteBuffer.allocateDirect(20 << 20);
                System.gc();
                System.gc();
                Thread.sleep(300);
                sink = null;
            }
        }
    }

    public static void otherThreadsCanAllocate() throws Exception {
        byte[][] ballast = new byte[6400][1 << 16];
        AtomicInteger refused = new AtomicInteger();
        try (var streams = streaming(32); var allocators = new Variants.Repeating(64, () -> {
            try {
                sink = new byte[200_000];
            } catch (OutOfMemoryError e) {
                refused.incrementAndGet();
            }
        })) {
            Thread.sleep(2500);
        }
        sink = ballast;
        sink = null;
        Variants.expect(refused.get() == 0, refused + " OutOfMemoryErrors");
    }

    /** `launch` gets short work at first, which hides how long its items can be. */
    static void withoutStalls(IntConsumer launch) throws Exception {
        for (int round = 0; round < 30; round++) launch.accept(1);
        AtomicLong longest = new AtomicLong();
        try (var allocator = new Variants.Repeating(1, () -> {
            long start = Variants.busyMillis();
            for (int i = 0; i < 100; i++) sink = new byte[100_000];
            longest.accumulateAndGet(Variants.busyMillis() - start, Math::max);
            LockSupport.parkNanos(2_000_000);
        })) {
            launch.accept(1000);
        }
        Variants.expect(longest.get() < 200, "a thread stalled for " + longest + " ms of work");
    }

    public static void aLoopThatConvergesSlowlyStallsNobody() throws Exception {
        double[] weights = new Random(1).doubles(2000).toArray(), out = new double[32];
        withoutStalls(slowness -> IntStream.range(0, out.length).parallel().forEach(i -> {
            double x = i + 100, gradient;
            do {
                gradient = 0;
                for (double w : weights) gradient += (x - w) / Math.sqrt(1 + w * w * x * x * 1e-9);
                gradient /= weights.length;
                x -= 0.3 / slowness * gradient;
            } while (Math.abs(gradient) > 0.1);
            out[i] = x;
        }));
    }

    public static void aCountedLoopThatGrowsStallsNobody() throws Exception {
        int[] steps = new int[16];
        withoutStalls(slowness -> {
            Arrays.fill(steps, slowness * 400);
            IntStream.range(0, steps.length).parallel().forEach(i -> {
                int x = i;
                for (int k = 0; k < steps[i]; k++) x = Variants.churn(x, 200);
                steps[i] = x;
            });
        });
    }
}
