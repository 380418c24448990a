import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Litmus tests between a stream and a second thread. Each looks for an outcome that JLS 17.4 forbids. */
public class MemoryModel {
    static final int N = 1 << 12, WIDTH = 128, ROUNDS = 20;

    static void each(IntConsumer item) {
        IntStream.range(0, N).parallel().forEach(item);
    }

    static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) Thread.onSpinWait();
    }

    static void fill(int[] image, int row) {
        for (int x = 0; x < WIDTH; x++) image[row * WIDTH + x] = Variants.churn(row + x, 4);
    }

    /** Once `signal` holds, the other thread must see every row. */
    static void publishes(int[] image, BooleanSupplier signal, IntConsumer item) throws Exception {
        Future<Boolean> reader = Variants.background(() -> {
            await(signal);
            for (int row = N; row > 0; row--) if (image[row * WIDTH - 1] == 0) return false;
            return true;
        });
        each(item);
        Variants.expect(reader.get(), "saw the signal, but not the stores before it");
    }

    static boolean allSet(AtomicIntegerArray flags) {
        for (int i = 0; i < flags.length(); i++) if (flags.get(i) == 0) return false;
        return true;
    }

    public static void aFlagPublishesEarlierStores() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            int[] image = new int[N * WIDTH];
            AtomicIntegerArray ready = new AtomicIntegerArray(N);
            publishes(image, () -> allSet(ready), row -> {
                fill(image, row);
                if (row % 3 == 0) ready.set(row, 1);
                else if (row % 3 == 1) ready.lazySet(row, 1);
                else ready.compareAndSet(row, 0, 1);
            });
        }
    }

    public static void aCountPublishesEarlierStores() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            int[] image = new int[N * WIDTH];
            AtomicLong left = new AtomicLong(N);
            publishes(image, () -> left.get() == 0, row -> {
                fill(image, row);
                left.decrementAndGet();
            });
        }
    }

    public static void aTicketPublishesEarlierStores() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            int[] image = new int[N * WIDTH], order = new int[N];
            AtomicInteger done = new AtomicInteger();
            publishes(image, () -> done.get() == N, row -> {
                fill(image, row);
                order[row] = done.incrementAndGet();
            });
        }
    }

    static void simulate(int[] stamps, AtomicInteger done) {
        for (int t = 1; t <= 10; t++) {
            int step = t;
            IntStream.range(0, stamps.length).parallel().forEach(i -> {
                stamps[i] = Variants.churn(i, 30) == 0 ? 0 : step;
                done.incrementAndGet();
            });
        }
    }

    public static void aCountPublishesArraysThatALoopReuses() throws Exception {
        for (int round = 0; round < 6; round++) {
            int[] stamps = new int[N * 32];
            AtomicInteger done = new AtomicInteger();
            try (var reader = new Variants.Repeating(1, () -> {
                int finished = done.get() / stamps.length;
                Variants.expect(stamps[stamps.length - 1] >= finished, "a step has finished, but its stores are not seen");
            })) {
                simulate(stamps, done);
            }
        }
    }

    static final class Settings {
        int field;
        int[] table = {0};
        final int[] cells = {0};
        final AtomicBoolean loaded = new AtomicBoolean();
    }

    record Point(int x) {}

    /** The objects take long to gather, which widens the gap between an early read of one variable and a late read of another. */
    public static void aFlagGuardsLaterReads() throws Exception {
        Point[] points = IntStream.range(0, N * 8).mapToObj(Point::new).toArray(Point[]::new);
        Random random = new Random(1);
        long took = 1;
        for (int round = 0; round < ROUNDS * 15; round++) {
            Settings settings = new Settings();
            int[] out = new int[points.length];
            long start = System.nanoTime(), due = start + random.nextLong(Math.min(took, 3_000_000));
            Future<?> loader = Variants.background(() -> {
                await(() -> System.nanoTime() >= due);
                settings.field = settings.cells[0] = 1;
                settings.table = new int[] {1};
                settings.loaded.set(true);
                return null;
            });
            IntStream.range(0, out.length).parallel().forEach(i -> {
                int x = Variants.churn(points[i].x(), 10);
                out[i] = settings.loaded.get() ? x * settings.field * settings.cells[0] * settings.table[0] : x;
            });
            took = System.nanoTime() - start;
            loader.get();
            Variants.expect(Arrays.stream(out).allMatch(x -> x != 0), "an item saw the flag, but not the stores before it");
        }
    }

    public static void theLastItemSeesTheOthersStores() {
        for (int round = 0; round < ROUNDS; round++) {
            int[] parts = new int[N * 8], total = {0};
            AtomicInteger done = new AtomicInteger();
            IntStream.range(0, parts.length).parallel().forEach(i -> {
                parts[i] = 1;
                if (done.incrementAndGet() == parts.length) for (int part : parts) total[0] += part;
            });
            Variants.expectEqual(total[0], parts.length);
        }
    }

    public static void theLastItemOfEachGroupSeesTheOthersStores() {
        int groups = 8;
        for (int round = 0; round < ROUNDS; round++) {
            int[] parts = new int[N], totals = new int[groups];
            AtomicIntegerArray done = new AtomicIntegerArray(groups);
            each(i -> {
                parts[i] = 1;
                if (done.incrementAndGet(i % groups) == N / groups) {
                    for (int k = i % groups; k < N; k += groups) totals[i % groups] += parts[k];
                }
            });
            Variants.expectEqual(Arrays.stream(totals).sum(), N);
        }
    }

    /** The other thread draws for two accounts at once, so that a launch may find one changed after it has published the other. */
    public static void noTicketIsGivenTwice() throws Exception {
        AtomicLongArray next = new AtomicLongArray(N);
        long[] sums = new long[N], otherSums = new long[N];
        Random random = new Random(1);
        try (var other = new Variants.Repeating(1, () -> {
            for (int account : new int[] {random.nextInt(N), random.nextInt(N)}) otherSums[account] += next.getAndIncrement(account);
            LockSupport.parkNanos(random.nextInt(2_000_000));
        })) {
            for (int round = 0; round < ROUNDS * 50; round++) each(i -> sums[i] += next.getAndIncrement(i));
        }
        for (int i = 0; i < N; i++) Variants.expectEqual(sums[i] + otherSums[i], next.get(i) * (next.get(i) - 1) / 2);
    }

    public static void aCountNeverGoesBack() throws Exception {
        AtomicIntegerArray counts = new AtomicIntegerArray(N);
        int[] tickets = new int[N], seen = {0};
        try (var other = new Variants.Repeating(1, () -> {
            int now = counts.get(0);
            Variants.expect(now >= seen[0], "it went back");
            // Disturbs the end of a launch that has just published its start.
            if (now > seen[0]) counts.incrementAndGet(N - 1);
            seen[0] = now;
        })) {
            for (int round = 0; round < ROUNDS * 10; round++) each(i -> tickets[i] = counts.incrementAndGet(i));
        }
    }

    public static void noAdditionIsLost() throws Exception {
        AtomicLong total = new AtomicLong();
        long[] own = {0};
        try (var other = new Variants.Repeating(1, () -> own[0] += total.incrementAndGet() > 0 ? 1 : 0)) {
            for (int round = 0; round < ROUNDS; round++) each(i -> total.addAndGet(2));
        }
        Variants.expectEqual(total.get(), own[0] + 2L * N * ROUNDS);
    }

    /** Store buffering: each side writes one atomic and then reads the other's, so at least one sees the other. */
    public static void anItemThatStartsAfterACancellationSeesIt() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            AtomicInteger started = new AtomicInteger();
            AtomicBoolean cancelled = new AtomicBoolean();
            int[] out = new int[N];
            Future<Integer> startedBefore = Variants.background(() -> {
                await(() -> started.get() > 0);
                cancelled.set(true);
                return started.get();
            });
            each(i -> {
                started.incrementAndGet();
                if (!cancelled.get()) out[i] = Variants.churn(i, 2000);
            });
            Variants.expect(Arrays.stream(out).filter(x -> x != 0).count() <= startedBefore.get(), "an item missed the cancellation");
        }
    }

    static void render(int[] out, AtomicBoolean cancelled, int steps) {
        IntStream.range(0, out.length).parallel().forEach(i -> {
            if (!cancelled.get()) out[i] = Variants.churn(i, steps);
        });
    }

    public static void aCancellationIsSeenSoon() throws Exception {
        int[] out = new int[1 << 20];
        AtomicBoolean cancelled = new AtomicBoolean();
        render(out, cancelled, 1);
        Future<Long> at = Variants.background(() -> {
            Thread.sleep(500);
            cancelled.set(true);
            return Variants.busyMillis();
        });
        render(out, cancelled, 50_000);
        long late = Variants.busyMillis() - at.get();
        Variants.expect(late < 200, "worked for " + late + " ms after it");
    }

    public static void aNeighboursByteIsLeftAlone() throws Exception {
        byte[] bytes = new byte[2 * N];
        byte[] turn = {0};
        try (var other = new Variants.Repeating(1, () -> {
            for (int i = 1; i < bytes.length; i += 2) Variants.expect(bytes[i]++ == turn[0], "its store was overwritten");
            turn[0]++;
        })) {
            for (int round = 0; round < ROUNDS * 5; round++) each(i -> bytes[2 * i] += 3);
        }
        Variants.expectEqual(bytes[2 * N - 2], (byte) (ROUNDS * 15));
    }
}
