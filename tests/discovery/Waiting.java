import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** Counted loops that would all but never end if they lost sight of another thread or of the clock. */
public class Waiting {
    private static volatile boolean isStopped;
    private static volatile int progress;

    static void work(float[] cells) {
        for (int i = 0; i < cells.length; i++) { // found
            cells[i] = step(cells[i]);
        }
    }

    static float step(float x) {
        return x * x * 0.5f + 0.3f;
    }

    static void until(BooleanSupplier isDone, float[] cells) {
        for (long round = 0; round < Long.MAX_VALUE / 2 && !isDone.getAsBoolean(); round++) {
            work(cells);
        }
    }

    /** Each round waits until the other thread has seen the last. */
    static void takeTurns(AtomicInteger seen, float[] cells) {
        for (int round = 1; round <= 50; round++) {
            work(cells);
            progress = round;
            for (long spin = 0; spin < Long.MAX_VALUE && seen.get() < round; spin++) {
                Thread.onSpinWait();
            }
        }
    }

    static void later(Runnable action) {
        new Thread(() -> {
            try {
                Thread.sleep(150);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            action.run();
        }).start();
    }

    public static void main(String[] args) {
        float[] cells = new float[5000];
        later(() -> isStopped = true);
        until(() -> isStopped, cells);
        AtomicBoolean flag = new AtomicBoolean();
        later(() -> flag.set(true));
        until(flag::get, cells);
        Thread main = Thread.currentThread();
        later(main::interrupt);
        until(Thread::interrupted, cells);
        long end = System.nanoTime() + 100_000_000;
        until(() -> System.nanoTime() > end, cells);
        long endMillis = System.currentTimeMillis() + 100;
        until(() -> System.currentTimeMillis() > endMillis, cells);
        AtomicInteger seen = new AtomicInteger();
        later(() -> {
            while (seen.get() < 50) {
                seen.set(progress);
            }
        });
        takeTurns(seen, cells);
        System.out.println(seen.get() + " " + cells[0]);
    }
}
