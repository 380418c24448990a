import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Sixteen threads launch streams of changing sizes and make garbage. Prints the resident memory as it goes. */
public final class Soak {
    private static final int THREADS = 16;
    private static final int SAMPLES = 20;
    private static final AtomicLong ROUNDS = new AtomicLong();

    private Soak() {}

    private record Reading(int index, double[] values) {}

    private static void require(boolean holds) {
        if (!holds) {
            throw new AssertionError("a wrong result");
        }
    }

    private static void step(long[] cells, int steps) {
        for (int step = 0; step < steps; step++) {
            IntStream.range(0, cells.length).parallel().forEach(i -> cells[i] += i);
        }
    }

    private static void round(Random random) {
        int n = 1 + random.nextInt(1 << 6 + random.nextInt(13));
        int steps = 1 + random.nextInt(4);
        long[] cells = new long[n];
        step(cells, steps);
        require(IntStream.range(0, n).allMatch(i -> cells[i] == (long) steps * i));
        List<Reading> readings =
            IntStream.range(0, n / 16 + 1).parallel().mapToObj(i -> new Reading(i, new double[] {i, steps})).toList();
        double total = readings.parallelStream().mapToDouble(r -> r.values[0] - r.index + r.values[1]).sum();
        require(total == (double) steps * readings.size());
        try {
            IntStream.range(0, n).parallel().forEach(i -> cells[i] /= i == n / 2 && steps == 1 ? 0 : 1);
            require(steps != 1);
        } catch (ArithmeticException expected) {
            require(steps == 1);
        }
        ROUNDS.incrementAndGet();
    }

    private static String residentMegabytes() throws IOException {
        return String.valueOf(Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8);
    }

    /** The argument is the seconds to run for. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {
            thrown.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        for (int i = 0; i < THREADS; i++) {
            Random random = new Random(i);
            Thread thread = new Thread(() -> {
                while (true) {
                    round(random);
                }
            });
            thread.setDaemon(true);
            thread.start();
        }
        List<String> resident = new ArrayList<>();
        for (int i = 0; i < SAMPLES; i++) {
            Thread.sleep(1000L * Integer.parseInt(args[0]) / SAMPLES);
            resident.add(residentMegabytes());
        }
        System.out.println("rounds " + ROUNDS + "\nresident " + String.join(" ", resident));
    }
}
