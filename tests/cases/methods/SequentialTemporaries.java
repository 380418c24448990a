// Arrays that a method makes, for itself or to return, and buffers that it exchanges.
// offload: required
// methods: SequentialTemporaries::*
import java.util.Arrays;
import java.util.Random;

public class SequentialTemporaries {
    byte[][] cells = new byte[50][60], next = new byte[50][60];

    static double[][] transposed(double[][] a) {
        double[][] result = new double[a[0].length][a.length];
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < a[0].length; j++) result[j][i] = a[i][j];
        }
        return result;
    }

    /** Each iteration has an array of its own. */
    static int[] medians(int[] values, int width) {
        int[] medians = new int[values.length - width];
        for (int i = 0; i < medians.length; i++) {
            int[] window = Arrays.copyOfRange(values, i, i + width);
            Arrays.sort(window);
            medians[i] = window[width / 2];
        }
        return medians;
    }

    /** Each time step has one, which its two loops share. */
    static void smooth(double[] a, int steps) {
        for (int step = 0; step < steps; step++) {
            double[] sums = new double[a.length];
            for (int i = 1 + step; i < a.length - 1; i++) sums[i] = a[i - 1] + a[i + 1];
            for (int i = 0; i < a.length; i++) a[i] = (a[i] + sums[i]) / 3;
        }
    }

    /** Likewise, but their lengths differ. */
    static void fold(double[] a) {
        for (int length = a.length / 2; length > 0; length /= 2) {
            double[] pairs = new double[length];
            for (int i = 0; i < length; i++) pairs[i] = a[2 * i] + a[2 * i + 1];
            System.arraycopy(pairs, 0, a, 0, length);
        }
    }

    synchronized void step(int steps) {
        for (int step = 0; step < steps; step++) {
            for (int y = 1; y < cells.length - 1; y++) {
                for (int x = 1; x < cells[y].length - 1; x++) {
                    next[y][x] = (byte) (cells[y - 1][x] ^ cells[y + 1][x] + cells[y][x - 1] ^ cells[y][x + 1]);
                }
            }
            byte[][] spare = cells;
            cells = next;
            next = spare;
        }
    }

    static int pack(double[][] rows, float[] flat) {
        int at = 1;
        for (double[] row : rows) {
            for (double value : row) flat[at++] = (float) value;
        }
        return at;
    }

    /** Gauss-Jordan on a flat matrix: the rows are independent only because the pivot's is skipped. */
    static void eliminate(double[] a, int n) {
        for (int k = 0; k < n; k++) {
            double pivot = a[k * n + k];
            for (int i = 0; i < n; i++) {
                if (i != k) {
                    double factor = a[i * n + k] / pivot;
                    for (int j = k; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
                }
            }
        }
    }

    static long[][] staircase(int n) {
        long[][] rows = new long[n][];
        for (int i = 0; i < n; i++) {
            rows[i] = new long[i + 1];
            for (int j = 0; j <= i; j++) rows[i][j] = (long) i * j;
        }
        return rows;
    }

    public static void main(String[] args) {
        check(45);
        check(70);
        check(3);
        SequentialTemporaries board = new SequentialTemporaries();
        Arrays.stream(board.cells).forEach(new Random(1)::nextBytes);
        board.step(7);
        board.step(2);
        Check.exact("cells", new Object[] {board.cells, board.next});
    }

    static void check(int n) {
        double[][] a = new double[n][];
        Arrays.setAll(a, i -> new Random(i).doubles(n + 9).toArray());
        Check.exact("transposed", transposed(a));
        Check.exact("medians", medians(new Random(n).ints(9 * n).toArray(), 7));
        smooth(a[0], 5);
        fold(a[1]);
        float[] flat = new float[n * (n + 9) + 2];
        Check.exact("packed", pack(a, flat));
        Check.exact("flat", flat);
        double[] system = new Random(n).doubles(n * n).toArray();
        eliminate(system, n);
        Check.exact("eliminated", system);
        Check.exact("staircase", staircase(n));
    }
}
