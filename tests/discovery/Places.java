import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Loop nests in each place where a program may have one, with the values that flow in and out of them. */
public class Places {
    private static final int N = 203;

    private final double[] table;

    Places(int size, double scale) {
        if (size < 0) {
            throw new IllegalArgumentException("size " + size);
        }
        table = new double[size];
        for (int i = 0; i < size; i++) { // found
            table[i] = weigh(i) * scale;
        }
        System.out.println("made a table of " + size);
    }

    static double weigh(int i) {
        double sum = 0;
        for (int k = 1; k < 40; k++) {
            sum += (double) i / k;
        }
        return sum;
    }

    static void liveValues(double[] values) {
        long total = 7;
        double best = -1;
        int at = -1;
        int i = 3;
        for (; i < values.length; i += 2) { // found
            double weight = weigh(i % 50) + values[i] % 3;
            total += (long) weight;
            if (weight > best) {
                best = weight;
                at = i;
            }
        }
        System.out.println(total + " " + best + " " + at + " " + i);
    }

    static void counters(double[] values) {
        for (long i = values.length - 1; i >= 0; i--) { // found
            values[(int) i] += weigh((int) i);
        }
        int i = 0;
        do {
            values[i] -= weigh(i) / 3; // found
        } while (++i != values.length);
        System.out.println(Arrays.hashCode(values));
    }

    static double[] exchanges(double[] start) {
        double[] from = start;
        double[] to = new double[from.length];
        for (int step = 0; step < 15; step++) { // found
            for (int i = 1; i < from.length - 1; i++) {
                to[i] = (from[i - 1] + from[i + 1]) / 2;
            }
            double[] spare = from;
            from = to;
            to = spare;
        }
        return from;
    }

    /** The handler sees the iteration that threw, what came before it, and the JVM's own message and frames. */
    static void throwsPartWay(double[][] rows) {
        int row = 0;
        int cells = 0;
        try {
            for (; row < rows.length; row++) {
                for (int i = 0; i < N; i++) {
                    rows[row][i] = weigh(row + i);
                    cells++;
                }
            }
        } catch (NullPointerException | ArrayIndexOutOfBoundsException e) {
            System.out.println(e + " " + Arrays.toString(e.getStackTrace()));
        } finally {
            System.out.println(row + " " + cells + " " + Arrays.deepHashCode(rows));
        }
    }

    static int leavesEarly(double[] values, double limit) {
        for (int i = 0; i < values.length; i++) {
            values[i] = weigh(i);
            if (values[i] > limit) {
                return i;
            }
        }
        return -1;
    }

    static void sequentialStreams(double[] values) {
        double[] result = new double[N];
        IntStream.range(0, N).forEach(i -> result[i] = weigh(i) + values[i]); // found
        System.out.println(Arrays.hashCode(result));
        System.out.println(LongStream.range(0, N).map(i -> (long) weigh((int) i)).sum()); // found
        System.out.println(Arrays.stream(values).map(x -> weigh((int) x)).max()); // found
        System.out.println(Arrays.hashCode(IntStream.range(0, N).mapToDouble(Places::weigh).toArray())); // found
        System.out.println(Arrays.stream(values).map(x -> weigh((int) x)).sum()); // found
        List<double[]> rows = new ArrayList<>(IntStream.range(0, N).mapToObj(i -> new double[] {i}).toList());
        rows.stream().forEach(row -> row[0] = weigh((int) row[0])); // found
        System.out.println(Arrays.deepHashCode(rows.toArray()));
    }

    public static void main(String[] args) {
        double[] values = new Places(N, 0.5).table;
        int[] counts = new int[N];
        for (int i = 0; i < counts.length; i++) { // found
            counts[i] = (int) weigh(i);
        }
        IntFunction<double[]> lambda = size -> {
            double[] made = new double[size];
            for (int i = 0; i < size; i++) { // found
                made[i] = weigh(counts[i]);
            }
            return made;
        };
        System.out.println(Arrays.hashCode(lambda.apply(N)));
        liveValues(values);
        counters(values);
        System.out.println(Arrays.hashCode(exchanges(values.clone())));
        for (double[] odd : new double[][] {new double[N], null, new double[N / 2]}) {
            double[][] rows = new double[N][N];
            rows[N / 3] = odd;
            throwsPartWay(rows);
        }
        for (double limit : new double[] {1e9, 300}) {
            double[] scratch = new double[N];
            System.out.println(leavesEarly(scratch, limit) + " " + Arrays.hashCode(scratch));
        }
        sequentialStreams(values);
    }
}
