import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** A thread launches without a pause, while this one interrupts it and then exits. */
public final class Disturbed {
    private static final AtomicInteger LAUNCHES = new AtomicInteger();

    private Disturbed() {}

    private static void launch(long[] cells) {
        for (long round = 1; true; round++) {
            Thread.currentThread().interrupt();
            IntStream.range(0, cells.length).parallel().forEach(i -> cells[i] += i);
            if (!Thread.interrupted() || cells[1] != round || cells[cells.length - 1] != round * (cells.length - 1)) {
                Runtime.getRuntime().halt(1);
            }
            LAUNCHES.incrementAndGet();
        }
    }

    /** The argument is the number of launches to wait for. */
    public static void main(String[] args) throws InterruptedException {
        Thread launcher = new Thread(() -> launch(new long[2_000_000]));
        launcher.start();
        do {
            Thread.sleep(1);
            launcher.interrupt();
        } while (LAUNCHES.get() < Integer.parseInt(args[0]));
        System.exit(7);
    }
}
