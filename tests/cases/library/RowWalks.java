// Items that each walk a row of their own, of every length around a block's, and that make rows like those they read.
// offload: required
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

public class RowWalks {
    static final int ROWS = 77;

    interface Term {
        double at(double x, int depth);
    }

    record Leaf(double weight) implements Term {
        public double at(double x, int depth) {
            return weight * x + depth;
        }
    }

    /** Every item is at the same node, but some go no further. */
    record Pair(Term left, Term right) implements Term {
        public double at(double x, int depth) {
            return left.at(x, depth + 1) - (x > 0.1 * depth ? right.at(x * 0.9, depth + 1) : 0);
        }
    }

    static Term term(Random random, int depth) {
        return depth == 0 ? new Leaf(random.nextDouble()) : new Pair(term(random, depth - 1), term(random, depth / 2));
    }

    static void flat(Random random, int width) {
        float[] floats = new float[ROWS * width];
        short[] shorts = new short[floats.length];
        byte[] bytes = new byte[floats.length];
        long[] longs = random.longs(floats.length).toArray();
        random.nextBytes(bytes);
        for (int i = 0; i < floats.length; i++) {
            floats[i] = random.nextFloat();
            shorts[i] = (short) longs[i];
        }
        Check.exact("floats" + width, IntStream.range(0, ROWS).parallel().mapToDouble(i -> {
            float sum = 0;
            for (int k = 0; k < width; k++) sum += floats[i * width + k] * floats[k];
            return sum;
        }).toArray());
        Check.exact("hashes" + width, IntStream.range(0, ROWS).parallel().mapToLong(i -> {
            long hash = 0;
            for (int k = i * width; k <= i * width + width - 1; k++) hash = 31 * hash + bytes[k] + shorts[k] + longs[k];
            return hash;
        }).toArray());
    }

    static void ragged(Random random) {
        int[][] rows = new int[ROWS][];
        Arrays.setAll(rows, i -> random.ints(i * 13 % 70).toArray());
        Check.exact("ragged", IntStream.range(0, ROWS).parallel().map(i -> {
            int hash = 0;
            for (int pass = 0; pass < i % 3; pass++) for (int x : rows[i]) hash = 31 * hash + x;
            return hash;
        }).toArray());
        Check.exact("sums", Arrays.stream(rows).parallel().mapToInt(row -> {
            int sum = 0;
            for (int x : row) sum += x;
            return sum;
        }).toArray());
    }

    /** An item reads back its new row only if `to` is `from`. */
    static void replaceRows(double[][] from, double[][] to) {
        IntStream.range(0, from.length).parallel().forEach(i -> {
            double[] old = from[i], longer = new double[old.length + 1];
            for (int k = 0; k < old.length; k++) longer[k + 1] = old[k] * 2;
            to[i] = longer;
            double[] seen = from[i];
            longer[0] = seen.length + seen[seen.length - 1];
        });
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        for (int width : new int[] {67, 1, 7, 16, 17, 32}) flat(random, width);
        ragged(random);
        double[][] first = new double[ROWS][], second = new double[ROWS][];
        Arrays.setAll(first, i -> random.doubles(5).toArray());
        replaceRows(first, second);
        replaceRows(second, second);
        replaceRows(second, first);
        Check.exact("first", first);
        Check.exact("second", second);
        Term term = term(random, 5);
        Check.exact("terms", IntStream.range(0, ROWS).parallel().mapToDouble(i -> term.at(i / 77.0, 0)).toArray());
    }
}
