import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Runs a stream, first briefly and then with long items, beside a thread that allocates. Prints that thread's longest
 * stall in milliseconds.
 */
public final class Stalls {
    private static volatile Object garbage;
    private static volatile long lastProgress;
    private static volatile long longestStall;

    private Stalls() {}

    private static void noteProgress() {
        long now = System.nanoTime();
        longestStall = Math.max(longestStall, now - lastProgress);
        lastProgress = now;
    }

    private static void allocate() {
        while (true) {
            for (int i = 0; i < 100; i++) {
                garbage = new byte[100_000];
            }
            noteProgress();
            LockSupport.parkNanos(2_000_000);
        }
    }

    /** Each turn of the loop with no known bound holds a long counted one. */
    private static double converge(double start, double[] weights, double turns) {
        double x = start;
        for (double turn = 0; turn < turns; turn += 1) {
            for (double weight : weights) {
                x = x * 0.5 + weight;
            }
        }
        return x;
    }

    private static void launch(double[] weights, double[] out, double turns) {
        IntStream.range(0, out.length).parallel().forEach(i -> out[i] = converge(i, weights, turns));
    }

    public static void main(String[] args) {
        double[] weights = new Random(1).doubles(4000).toArray();
        double[] out = new double[2];
        launch(weights, out, 2);
        Thread other = new Thread(Stalls::allocate);
        other.setDaemon(true);
        lastProgress = System.nanoTime();
        other.start();
        launch(weights, out, 150_000);
        noteProgress();
        System.out.println(longestStall / 1_000_000);
    }
}
