// One matrix product, written in the ways that people write it. Every spelling adds a cell's terms in the same order.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RecursiveAction;
import java.util.stream.IntStream;

public class Products {
    static final int THREADS = Spellings.THREADS;

    static final class Matrix {
        final int rows, columns;
        final double[] data;

        Matrix(int rows, int columns, double[] data) {
            this.rows = rows;
            this.columns = columns;
            this.data = data;
        }

        double get(int row, int column) {
            if (row < 0 || row >= rows || column < 0 || column >= columns) {
                throw new IllegalArgumentException("no cell " + row + ", " + column);
            }
            return data[row * columns + column];
        }

        void set(int row, int column, double value) {
            data[row * columns + column] = value;
        }
    }

    static double[] cellLocalSum(double[] a, double[] b, int n) {
        double[] c = new double[n * n];
        IntStream.range(0, n * n).parallel().forEach(cell -> {
            double sum = 0;
            for (int k = 0; k < n; k++) sum += a[cell / n * n + k] * b[k * n + cell % n];
            c[cell] = sum;
        });
        return c;
    }

    static double[] cellInPlace(double[] a, double[] b, int n) {
        double[] c = new double[n * n];
        IntStream.range(0, n * n).parallel().forEach(cell -> {
            for (int k = 0; k < n; k++) c[cell] += a[cell / n * n + k] * b[k * n + cell % n];
        });
        return c;
    }

    static double[][] rowTextbook(double[][] a, double[][] b) {
        double[][] c = new double[a.length][b[0].length];
        IntStream.range(0, a.length).parallel().forEach(i -> {
            for (int j = 0; j < b[0].length; j++)
                for (int k = 0; k < b.length; k++) c[i][j] += a[i][k] * b[k][j];
        });
        return c;
    }

    static double[][] rowSkippingZeros(double[][] a, double[][] b) {
        double[][] c = new double[a.length][b[0].length];
        IntStream.range(0, a.length).parallel().forEach(i -> {
            for (int k = 0; k < b.length; k++) {
                double factor = a[i][k];
                if (factor == 0) continue;
                for (int j = 0; j < c[i].length; j++) c[i][j] += factor * b[k][j];
            }
        });
        return c;
    }

    static double[][] nestedStreams(double[][] a, double[][] b) {
        return Arrays.stream(a).parallel().map(row -> IntStream.range(0, b[0].length).mapToDouble(j -> {
            double sum = 0;
            for (int k = 0; k < row.length; k++) sum += row[k] * b[k][j];
            return sum;
        }).toArray()).toArray(double[][]::new);
    }

    static double[] checkedAccessors(Matrix a, Matrix b) {
        Matrix c = new Matrix(a.rows, b.columns, new double[a.rows * b.columns]);
        IntStream.range(0, a.rows).parallel().forEach(i -> {
            for (int j = 0; j < b.columns; j++) {
                double sum = 0;
                for (int k = 0; k < a.columns; k++) sum += a.get(i, k) * b.get(k, j);
                c.set(i, j, sum);
            }
        });
        return c.data;
    }

    static double[] runningIndices(double[] a, double[] b, int n) {
        double[] c = new double[n * n];
        IntStream.range(0, n).parallel().forEach(i -> {
            int to = i * n;
            for (int j = 0; j < n; j++) {
                int left = i * n, right = j, end = left + n;
                double sum = 0;
                while (left != end) {
                    sum += a[left++] * b[right];
                    right += n;
                }
                c[to++] = sum;
            }
        });
        return c;
    }

    static double[] blocked(double[] a, double[] b, int n, int block) {
        double[] c = new double[n * n];
        IntStream.range(0, (n + block - 1) / block).parallel().forEach(band -> {
            for (int k0 = 0; k0 < n; k0 += block)
                for (int j0 = 0; j0 < n; j0 += block)
                    for (int i = band * block; i < Math.min(n, (band + 1) * block); i++)
                        for (int k = k0; k < Math.min(n, k0 + block); k++)
                            for (int j = j0; j < Math.min(n, j0 + block); j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
        });
        return c;
    }

    static void rows(double[][] a, double[][] b, double[][] c, int from, int to) {
        for (int i = from; i < to; i++)
            for (int j = 0; j < c[i].length; j++) {
                double sum = 0;
                for (int k = 0; k < b.length; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
    }

    static double[][] sharePerThread(double[][] a, double[][] b) {
        int n = a.length;
        double[][] c = new double[n][n];
        IntStream.range(0, THREADS).parallel().forEach(t -> rows(a, b, c, t * n / THREADS, (t + 1) * n / THREADS));
        return c;
    }

    static double[][] executor(double[][] a, double[][] b, ExecutorService pool) {
        int n = a.length;
        double[][] c = new double[n][n];
        List<Callable<Void>> tasks = new ArrayList<>();
        for (int t = 0; t < THREADS; t++) {
            int from = t * n / THREADS, to = (t + 1) * n / THREADS;
            tasks.add(() -> {
                for (int i = from; i < to; i++)
                    for (int j = 0; j < n; j++)
                        for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
                return null;
            });
        }
        try {
            pool.invokeAll(tasks);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return c;
    }

    static final class Halves extends RecursiveAction {
        final double[][] a, b, c;
        final int from, to;

        Halves(double[][] a, double[][] b, double[][] c, int from, int to) {
            this.a = a;
            this.b = b;
            this.c = c;
            this.from = from;
            this.to = to;
        }

        @Override
        protected void compute() {
            if (to - from <= 32) {
                rows(a, b, c, from, to);
            } else {
                int middle = (from + to) >>> 1;
                invokeAll(new Halves(a, b, c, from, middle), new Halves(a, b, c, middle, to));
            }
        }
    }

    static double[][] forkJoin(double[][] a, double[][] b) {
        double[][] c = new double[a.length][a.length];
        new Halves(a, b, c, 0, a.length).invoke();
        return c;
    }

    static double[][] sequential(double[][] a, double[][] b) {
        double[][] c = new double[a.length][b[0].length];
        for (int i = 0; i < a.length; i++)
            for (int j = 0; j < b[0].length; j++)
                for (int k = 0; k < b.length; k++) c[i][j] += a[i][k] * b[k][j];
        return c;
    }

    public static void main(String[] args) {
        int n = Check.size(53, 300, 700);
        double[] a = new Random(1).doubles(n * n).toArray(), b = new Random(2).doubles(n * n).toArray();
        double[][] aRows = Spellings.rows(a, n), bRows = Spellings.rows(b, n);
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        new Spellings()
                .add("cellLocalSum", () -> cellLocalSum(a, b, n))
                .add("cellInPlace", () -> cellInPlace(a, b, n))
                .add("rowTextbook", () -> rowTextbook(aRows, bRows))
                .add("rowSkippingZeros", () -> rowSkippingZeros(aRows, bRows))
                .add("nestedStreams", () -> nestedStreams(aRows, bRows))
                .add("checkedAccessors", () -> checkedAccessors(new Matrix(n, n, a), new Matrix(n, n, b)))
                .add("runningIndices", () -> runningIndices(a, b, n))
                .add("blocked", () -> blocked(a, b, n, 48))
                .add("sharePerThread", () -> sharePerThread(aRows, bRows))
                .add("task:executor", () -> executor(aRows, bRows, pool))
                .add("task:forkJoin", () -> forkJoin(aRows, bRows))
                .add("task:sequential", () -> sequential(aRows, bRows))
                .run();
        pool.shutdown();
    }
}
