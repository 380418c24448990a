// Loops of streams, between which arrays may stay on a device: the host must still see all that it looks at.
// offload: required
// handed back: 32
import java.util.Arrays;
import java.util.stream.IntStream;

public class TimeSteps {
    private static final int N = Check.size(70, 3000, 200_000);
    private static final int ROUNDS = 4;
    private static double[] seen = new double[N];

    static class Model {
        double[] now = new double[N];
        double[] next = new double[N];
        double rate = 0.25;

        Model() {
            Arrays.setAll(now, i -> i % 17);
        }

        void step() {
            IntStream.range(1, N - 1).parallel().forEach(i -> next[i] = now[i] + rate * (now[i - 1] - now[i + 1]));
            double[] old = now;
            now = next;
            next = old;
        }

        void afterStep() {}
    }

    static void plain(Model model, int steps) {
        for (int step = 0; step < steps; step++) {
            model.rate = 0.25 / (1 + step % 3);
            model.step();
            model.afterStep();
        }
    }

    static double watched(Model model) {
        double total = 0;
        for (int step = 0; step < 20; step++) {
            model.step();
            if (step % 7 == 3) {
                total += model.now[5];
                model.now[9] = step;
            }
        }
        return total + model.now[N / 2];
    }

    static double converging(Model model) {
        double change = 0;
        for (int step = 0; step < 9; step++) {
            model.step();
            double[] now = model.now;
            double[] next = model.next;
            change += IntStream.range(0, N).parallel().mapToDouble(i -> Math.abs(now[i] - next[i])).max().getAsDouble();
            change += IntStream.range(0, 8).mapToDouble(i -> now[i]).sum();
        }
        return change;
    }

    static void growing(int[] cells, int[] other) {
        for (int step = 1; step < 40; step++) {
            int added = step;
            int[] target = step % 5 == 0 ? other : cells;
            IntStream.range(step, step + 30).parallel().forEach(i -> target[i] = cells[i] * 3 + added);
        }
    }

    static void swappingRows(long[][] rows) {
        for (int step = 0; step < 12; step++) {
            IntStream.range(0, rows.length).parallel().forEach(r -> rows[r][r % 3] += r + rows[r][3]);
            if (step % 4 == 1) {
                long[] first = rows[0];
                rows[0] = rows[step];
                rows[step] = first;
            }
        }
    }

    /** Every item of the last step throws after its first store, so the JVM's result is certain but for those. */
    static void failing(int[] steps, int[] partial, int[] divisors) {
        for (int step = 0; step < divisors.length; step++) {
            int at = step;
            IntStream.range(0, N).parallel().forEach(i -> {
                partial[i] += 1;
                steps[i] += 100 / divisors[at];
            });
        }
    }

    static int throwingHost(int[] cells) {
        int step = 0;
        try {
            for (; true; step++) {
                IntStream.range(0, N).parallel().forEach(i -> cells[i] += i);
                if (step == 5) {
                    throw new IllegalStateException("enough");
                }
            }
        } catch (IllegalStateException e) {
            return cells[N - 1] + step;
        }
    }

    /** Loaded after the loops have been analysed. */
    static Model spy() {
        return new Model() {
            @Override
            void afterStep() {
                seen[0] += now[7];
            }
        };
    }

    public static void main(String[] args) {
        Model model = new Model();
        int[] cells = new int[N];
        int[] other = new int[N];
        long[][] rows = new long[40][4];
        Arrays.setAll(rows, r -> new long[] {0, 0, 0, r});
        for (int round = 0; round < ROUNDS; round++) {
            plain(model, 11);
            Check.exact("plain", new double[][] {model.now, model.next});
            Check.exact("watched", watched(model));
            Check.close("converging", 1e-12, converging(model));
            growing(cells, round == 2 ? cells : other);
            Check.exact("growing", new int[][] {cells, other});
            swappingRows(rows);
            Check.exact("rows", rows);
            Check.exact("thrown", throwingHost(cells));
            int[] steps = new int[N];
            int[] partial = new int[N];
            try {
                failing(steps, partial, new int[] {1, 2, 5, 10, round == ROUNDS - 1 ? 0 : 20});
            } catch (ArithmeticException e) {
                Check.exact("failure", e.getClass().getName());
            }
            Check.exact("steps", steps);
            Check.exact("partial", Arrays.stream(partial).allMatch(count -> count == 4 || count == 5));
        }
        plain(spy(), 6);
        Check.exact("seen", seen);
    }
}
