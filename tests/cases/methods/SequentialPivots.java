// Eliminations that exchange rows, which still differ afterwards.
// offload: required
// methods: SequentialPivots::eliminate,SequentialPivots::reduce
import java.util.Arrays;
import java.util.Random;

public class SequentialPivots {
    static void eliminate(double[][] rows) {
        int n = rows.length;
        for (int step = 0; step < n; step++) {
            int largest = step;
            for (int r = step + 1; r < n; r++) {
                if (Math.abs(rows[r][step]) > Math.abs(rows[largest][step])) largest = r;
            }
            double[] pivot = rows[largest];
            rows[largest] = rows[step];
            rows[step] = pivot;
            for (int r = step + 1; r < n; r++) {
                double[] row = rows[r];
                double factor = row[step] /= pivot[step];
                for (int c = step + 1; c < n; c++) row[c] -= factor * pivot[c];
            }
        }
    }

    static void swap(Object[] a, int i, int k) {
        Object kept = a[i];
        a[i] = a[k];
        a[k] = kept;
    }

    /** Gauss-Jordan, with a second matrix whose rows follow the first's. */
    static void reduce(double[][] a, double[][] b) {
        int n = a.length;
        for (int step = 0; step < n; step++) {
            int largest = step;
            double size = 0;
            for (int r = step; r < n; r++) {
                double entry = Math.abs(a[r][step]);
                if (entry >= size) {
                    size = entry;
                    largest = r;
                }
            }
            if (largest != step) {
                swap(a, step, largest);
                swap(b, step, largest);
            }
            for (int r = 0; r < n; r++) {
                if (r == step) continue;
                double factor = a[r][step] / a[step][step];
                for (int c = 0; c < n; c++) a[r][c] -= factor * a[step][c];
                for (int c = 0; c < n; c++) b[r][c] -= factor * b[step][c];
            }
        }
    }

    static double[][] matrix(int n, long seed) {
        Random random = new Random(seed);
        double[][] rows = new double[n][];
        Arrays.setAll(rows, r -> random.doubles(n).toArray());
        return rows;
    }

    public static void main(String[] args) {
        for (int n : new int[] {90, 37}) {
            double[][] rows = matrix(n, 2), before = rows.clone(), a = matrix(n, 3), b = matrix(n, 4);
            eliminate(rows);
            reduce(a, b);
            Check.exact("rows", new Object[] {rows, before, a, b});
        }
    }
}
