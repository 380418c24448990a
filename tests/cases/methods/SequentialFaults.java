// An exception leaves exactly the writes before it, in a later nest, in a later time step, or under a handler.
// offload: optional
// methods: SequentialFaults::steps,SequentialFaults::divide,SequentialFaults::exchange
import java.util.Arrays;

public class SequentialFaults {
    int[] left = new int[999], right = new int[999];

    static void steps(int[][] grid, int[] log, int steps) {
        for (int step = 0; step < steps; step++) {
            for (int[] row : grid) {
                for (int j = 0; j < 64; j++) row[j] += step + j;
            }
            log[step] = grid[0][0];
        }
    }

    static int divide(int[] to, int[] by) {
        try {
            for (int i = 0; i < to.length; i++) to[i] = 1000 / by[i];
            return -1;
        } catch (ArithmeticException e) {
            return to[0];
        }
    }

    /** Parallel only while the two fields differ. */
    void exchange(int steps) {
        for (int step = 0; step < steps; step++) {
            for (int i = 1; i < left.length; i++) right[i] = left[i - 1] + i;
            int[] spare = left;
            left = right;
            right = step == 3 ? left : spare;
        }
    }

    static void attempt(int[][] grid, int steps) {
        int[] log = new int[5];
        try {
            steps(grid, log, steps);
        } catch (RuntimeException e) {
            Check.exact("threw", e + " at " + e.getStackTrace()[0]);
        }
        Check.exact("state", new Object[] {grid, log});
    }

    public static void main(String[] args) {
        int[][] grid = new int[40][64];
        attempt(grid, 5);
        attempt(grid, 6);
        grid[20] = grid[7];
        attempt(grid, 2);
        grid[30] = new int[63];
        attempt(grid, 2);
        grid[11] = null;
        attempt(grid, 2);
        int[] to = new int[5000], by = new int[5000];
        Arrays.fill(by, 3);
        Check.exact("divided", divide(to, by));
        Arrays.fill(by, 0, 4000, 7);
        by[3000] = 0;
        Check.exact("caught", divide(to, by));
        Check.exact("to", to);
        SequentialFaults pair = new SequentialFaults();
        for (int steps : new int[] {3, 6}) {
            pair.exchange(steps);
            Check.exact("pair", new Object[] {pair.left, pair.right});
        }
    }
}
