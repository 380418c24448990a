// Arrays that every iteration overwrites before it reads them. The caller sees what the last iteration left.
// offload: required
// methods: SequentialWorkspace::modes,SequentialWorkspace::transform,SequentialWorkspace::solve,SequentialWorkspace::points,SequentialWorkspace::masked
// methods: SequentialWorkspace::library,SequentialWorkspace::kept,SequentialWorkspace::total,SequentialWorkspace::medians
import java.util.Arrays;
import java.util.Random;

public class SequentialWorkspace {
    static void modes(int[] in, int[] out, int side, int[] tally) {
        for (int y = 1; y < side - 1; y++) {
            for (int x = 1; x < side - 1; x++) {
                for (int level = 0; level < tally.length; level++) tally[level] = 0;
                for (int v = y - 1; v <= y + 1; v++) {
                    for (int u = x - 1; u <= x + 1; u++) tally[in[v * side + u]]++;
                }
                int best = 0;
                for (int level = 1; level < tally.length; level++) {
                    if (tally[level] > tally[best]) best = level;
                }
                out[y * side + x] = best;
            }
        }
    }

    /** Only the start of the work space is used. */
    static void transform(double[][] rows, double[][] by, double[] sums) {
        int n = by.length;
        for (double[] row : rows) {
            for (int p = 0; p < n; p++) {
                sums[p] = 0;
                for (int s = 0; s < n; s++) sums[p] += row[s] * by[s][p];
            }
            for (int p = 0; p < n; p++) row[p] = sums[p];
        }
    }

    /** Each element follows from the one before it, upward and then downward. */
    static void solve(double[][] rows, int n, double[] up, double[] down) {
        for (int r = 0; r < rows.length; r++) {
            up[0] = rows[r][0];
            for (int i = 1; i < n; i++) up[i] = rows[r][i] - up[i - 1] / 2;
            down[n - 1] = up[n - 1];
            for (int i = n - 2; i >= 0; i--) down[i] = up[i] + down[i + 1] / 3;
            for (int i = 0; i < n; i++) rows[r][i] = down[i];
        }
    }

    static void points(int[] in, int[] out, byte[] point) {
        for (int i = 0; i < in.length; i++) {
            point[0] = (byte) (in[i] * 99);
            point[1] = (byte) i;
            out[i] = point[in[i] & 1];
        }
    }

    /** No one sees the array, so it does not matter which iteration used it last. */
    static void masked(int[] in, int[] out, int width) {
        int[] window = new int[width];
        for (int i = 0; i < in.length - width; i++) {
            if (in[i] % 3 == 0) continue;
            for (int k = 0; k < width; k++) window[k] = in[i + k] + k;
            out[i] = window[in[i] % width];
        }
    }

    static void library(int[] in, int[] out, int[] window, int[] counts) {
        for (int i = 0; i < in.length - window.length; i++) {
            System.arraycopy(in, i, window, 0, window.length);
            Arrays.fill(counts, 1);
            for (int value : window) counts[value]++;
            out[i] = counts[in[i]];
        }
    }

    /** The method makes the array, but returns it. */
    static int[] kept(int[] in, int[] out, int width) {
        int[] window = new int[width];
        for (int i = 0; i < in.length - width; i++) {
            for (int k = 0; k < width; k++) window[k] = in[i + k] * k;
            out[i] = window[in[i] % width];
        }
        return window;
    }

    /** Beside a reduction, and read again after the loop. */
    static long total(int[] in, int width) {
        int[] window = new int[width];
        long total = 0;
        for (int i = 0; i < in.length - width; i++) {
            for (int k = 0; k < width; k++) window[k] = in[i + k] * k;
            total += window[in[i] % width];
        }
        return total * 1000 + window[width - 1];
    }

    /** Two loops fill the window, through a cursor. */
    static void medians(int[] in, int[] out, int side, int reach, int[] window) {
        for (int y = reach; y < side - reach; y++) {
            for (int x = reach; x < side - reach; x++) {
                int count = 0;
                for (int v = -reach; v <= reach; v++) {
                    for (int u = -reach; u <= reach; u++) window[count++] = in[(y + v) * side + x + u];
                }
                Arrays.sort(window);
                out[y * side + x] = window[count / 2];
            }
        }
    }

    static double[][] matrix(int rows, int columns) {
        double[][] matrix = new double[rows][];
        Arrays.setAll(matrix, i -> new Random(i + columns).doubles(columns).toArray());
        return matrix;
    }

    public static void main(String[] args) {
        for (int n : new int[] {40, 67, 20}) {
            int[] in = new Random(n).ints(n * n, 0, n).toArray(), out = new int[n * n], tally = new int[n];
            modes(in, out, n, tally);
            Check.exact("modes", new Object[] {out, tally});
            double[][] rows = matrix(3 * n, n), spare = matrix(2, n + 9);
            transform(rows, matrix(n, n), spare[0]);
            Check.exact("transform", new Object[] {rows, spare});
            solve(rows, n, spare[0], spare[1]);
            Check.exact("solve", new Object[] {rows, spare});
            byte[] point = {1, 2, 3};
            points(in, out, point);
            Check.exact("points", new Object[] {out, point});
            masked(in, out, n / 2);
            Check.exact("masked", out);
            int[] window = new int[n / 2];
            library(in, out, window, tally);
            Check.exact("library", new Object[] {out, window, tally});
            Check.exact("kept", new Object[] {kept(in, out, n), out});
            int[] square = new int[25];
            medians(in, out, n, 2, square);
            Check.exact("medians", new Object[] {out, square});
            Check.exact("total", total(in, n));
        }
    }
}
