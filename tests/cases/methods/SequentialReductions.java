// Reductions of every kind that may be reordered, and the first of equal extremes.
// offload: required
// methods: SequentialReductions::*
import java.util.Random;

public class SequentialReductions {
    record Extreme(float value, int index) {}

    int[] bins = new int[16];
    long seen;

    static long sum(int[] values) {
        long sum = 7;
        for (int value : values) sum += value;
        return sum;
    }

    static int sum(int[][] rows) {
        int sum = 0;
        for (int i = 0; i < rows.length; i++) {
            for (int j = 0; j <= i; j++) {
                if (rows[i][j] > 0) sum -= rows[i][j];
            }
        }
        return sum;
    }

    static double least(double[] values) {
        double least = Double.POSITIVE_INFINITY;
        for (double value : values) least = Math.min(least, value);
        return least;
    }

    static Extreme greatest(float[] values) {
        float best = Float.NEGATIVE_INFINITY;
        int index = -1;
        for (int i = 0; i < values.length; i++) {
            if (values[i] > best) {
                best = values[i];
                index = i;
            }
        }
        return new Extreme(best, index);
    }

    static boolean anyNegative(long[] values) {
        long bits = 0;
        for (int i = values.length - 1; i >= 0; i -= 3) bits |= values[i];
        return bits < 0;
    }

    void count(int[] values) {
        for (int value : values) {
            bins[value & 15]++;
            seen += value;
        }
    }

    /** The loop around the nests goes on until a reduction says so. */
    static int relax(double[] from, double[] to) {
        int rounds = 0;
        double change;
        do {
            change = 0;
            for (int i = 1; i < from.length - 1; i++) {
                to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
                change = Math.max(change, Math.abs(to[i] - from[i]));
            }
            double[] spare = from;
            from = to;
            to = spare;
            rounds++;
        } while (change > 0.01);
        return rounds;
    }

    public static void main(String[] args) {
        check(100_003, 1);
        check(77, 2);
    }

    static void check(int n, long seed) {
        int[] ints = new Random(seed).ints(n).toArray();
        Check.exact("sum", sum(ints));
        int[][] rows = new int[70][];
        java.util.Arrays.setAll(rows, i -> new Random(i).ints(70).toArray());
        Check.exact("triangle", sum(rows));
        double[] zeroes = new double[n];
        zeroes[n / 2] = -0.0;
        Check.exact("zero", least(zeroes));
        zeroes[n / 3] = Double.NaN;
        Check.exact("nan", least(zeroes));
        float[] ties = new float[n];
        java.util.stream.IntStream.range(0, n).forEach(i -> ties[i] = i < 9 ? -1 : i % 2 == 1 ? -0f : 0f);
        Check.exact("firstOfEquals", greatest(ties));
        Check.exact("any", anyNegative(new Random(seed).longs(n, -9, 1 << 20).toArray()));
        SequentialReductions counts = new SequentialReductions();
        counts.count(ints);
        Check.exact("bins", counts.bins);
        Check.exact("seen", counts.seen);
        double[] heat = new Random(seed).doubles(n).toArray(), spare = heat.clone();
        Check.exact("rounds", relax(heat, spare));
        Check.exact("heat", new Object[] {heat, spare});
    }
}
