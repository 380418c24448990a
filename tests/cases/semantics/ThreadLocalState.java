// State that one item leaves in a ThreadLocal for the next must not be lost, and a volatile flag must be noticed.
// offload: optional
import java.util.Random;
import java.util.stream.IntStream;

public class ThreadLocalState {
    static final int N = 20_000;
    static final ThreadLocal<Random> SEEDED = ThreadLocal.withInitial(() -> new Random(1));
    static final ThreadLocal<int[]> COUNTER = ThreadLocal.withInitial(() -> new int[1]);
    static final ThreadLocal<int[]> BINS = ThreadLocal.withInitial(() -> new int[100]);
    static final ThreadLocal<Random> UNSEEDED = ThreadLocal.withInitial(Random::new);
    static volatile boolean isReady;

    static void waitForFlag() throws InterruptedException {
        Thread setter = new Thread(() -> {
            try {
                Thread.sleep(300);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            isReady = true;
        });
        setter.start();
        Check.exact("waited", IntStream.range(0, 64).parallel().map(i -> {
            while (!isReady) {
                Thread.onSpinWait();
            }
            return i;
        }).sum());
        setter.join();
    }

    public static void main(String[] args) throws InterruptedException {
        int[] drawn = IntStream.range(0, N).parallel().map(i -> SEEDED.get().nextInt()).toArray();
        Check.exact("seeded draws vary", IntStream.of(drawn).distinct().count() > N / 100);
        drawn = IntStream.range(0, N).parallel().map(i -> UNSEEDED.get().nextInt()).toArray();
        Check.exact("unseeded draws vary", IntStream.of(drawn).distinct().count() > N - 10);
        int[] counts = IntStream.range(0, N).parallel().map(i -> ++COUNTER.get()[0]).toArray();
        Check.exact("counter grows", IntStream.of(counts).max().orElseThrow() > N / 100);
        counts = IntStream.range(0, N).parallel().map(i -> ++BINS.get()[i % 100]).toArray();
        Check.exact("bins grow", IntStream.of(counts).max().orElseThrow() > 1);
        waitForFlag();
    }
}
