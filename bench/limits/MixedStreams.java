import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Many threads each run small and medium streams of three kinds, as a server's would, with a pause between requests if
 * the second argument gives one in microseconds. Prints percentiles of the streams' times, in milliseconds.
 */
public final class MixedStreams {
    private static final int THREADS = 32;
    private static final int[] SIZES = {200, 200, 200, 2_000, 2_000, 2_000, 20_000, 200_000};
    private static final int MOST_SAMPLES = 1 << 20;

    private static volatile double sink;

    private MixedStreams() {}

    private static void request(int kind, int size, double[] in, double[] out) {
        if (kind == 0) {
            IntStream.range(0, size).parallel().forEach(i -> out[i] = Math.sqrt(in[i] * in[i] + 1) / (in[i] + 2));
        } else if (kind == 1) {
            sink = IntStream.range(0, size).parallel().mapToDouble(i -> in[i] * in[i]).sum();
        } else {
            sink = Arrays.stream(in, 0, size).parallel().filter(x -> x > 0.5).count();
        }
    }

    /** Gives the times of the streams that began in the later half. */
    private static double[] serve(int seed, long start, long nanos, long pauseNanos) {
        Random random = new Random(seed);
        double[] in = random.doubles(SIZES[SIZES.length - 1]).toArray();
        double[] out = new double[in.length];
        double[] times = new double[MOST_SAMPLES];
        int count = 0;
        for (long now = start; now - start < nanos && count < times.length; now = System.nanoTime()) {
            request(random.nextInt(3), SIZES[random.nextInt(SIZES.length)], in, out);
            times[count] = (System.nanoTime() - now) / 1e6;
            count += now - start > nanos / 2 ? 1 : 0;
            if (pauseNanos > 0) {
                LockSupport.parkNanos((long) (2 * pauseNanos * random.nextDouble()));
            }
        }
        return Arrays.copyOf(times, count);
    }

    public static void main(String[] args) throws InterruptedException {
        long nanos = (long) (Double.parseDouble(args[0]) * 1e9);
        long pauseNanos = Long.parseLong(args[1]) * 1000;
        long start = System.nanoTime();
        double[][] times = new double[THREADS][];
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            int id = i;
            threads[i] = new Thread(() -> times[id] = serve(id, start, nanos, pauseNanos));
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        double[] all = Arrays.stream(times).flatMapToDouble(Arrays::stream).sorted().toArray();
        System.out.println("streams " + all.length + " p50 " + all[all.length / 2]
                + " p99 " + all[all.length * 99 / 100]);
    }
}
