import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Times the computation that {@code -Dname} names, on fresh copies of the same data, and prints all of its data. */
public final class PolyBench {
    private static final double ALPHA = 1.5;
    private static final double BETA = 1.2;

    private final List<double[]> rows = new ArrayList<>();
    private final List<double[]> originals = new ArrayList<>();
    private final SplittableRandom random = new SplittableRandom(1);
    private Object result;

    private PolyBench() {}

    /** The large sizes are those of PolyBench's large data set. */
    private static int size(int large) {
        return Check.size(large / 100 + 3, large / 20 + 33, large);
    }

    private double[] vector(int n) {
        double[] vector = random.doubles(n, -1, 1).toArray();
        rows.add(vector);
        return vector;
    }

    private double[][] matrix(int m, int n) {
        double[][] matrix = new double[m][];
        for (int i = 0; i < m; i++) {
            matrix[i] = vector(n);
        }
        return matrix;
    }

    /** Its diagonal dominates, so it can be factorised. */
    private double[][] dominant(int n) {
        double[][] matrix = matrix(n, n);
        for (int i = 0; i < n; i++) {
            matrix[i][i] = n;
        }
        return matrix;
    }

    private double[][][] cube(int l, int m, int n) {
        double[][][] cube = new double[l][][];
        for (int i = 0; i < l; i++) {
            cube[i] = matrix(m, n);
        }
        return cube;
    }

    private Runnable products(String name) {
        int m = size(1000);
        int n = size(1200);
        int k = size(1100);
        double[][] square = matrix(m, m);
        double[][] wide = matrix(m, n);
        double[][] other = matrix(m, n);
        double[][] tall = matrix(n, k);
        double[][] out = matrix(m, k);
        double[][] last = matrix(k, m);
        return switch (name) {
            case "gemm" -> () -> LinearAlgebra.gemm(m, k, n, ALPHA, BETA, out, wide, tall);
            case "twoMm" -> () -> LinearAlgebra.twoMm(ALPHA, BETA, square, wide, tall, out);
            case "threeMm" -> () -> result = LinearAlgebra.threeMm(square, wide, tall, last);
            case "symm" -> () -> LinearAlgebra.symm(m, n, ALPHA, BETA, other, square, wide);
            case "syrk" -> () -> LinearAlgebra.syrk(m, n, ALPHA, BETA, square, wide);
            case "syr2k" -> () -> LinearAlgebra.syr2k(m, n, ALPHA, BETA, square, wide, other);
            case "trmm" -> () -> LinearAlgebra.trmm(m, n, ALPHA, square, wide);
            default -> throw new IllegalArgumentException("there is no computation " + name);
        };
    }

    private Runnable vectors(String name) {
        int n = size(2000);
        double[][] a = name.equals("trisolv") ? dominant(n) : matrix(n, n);
        double[][] b = matrix(name.equals("gesummv") ? n : 6, n);
        double[] w = vector(n);
        double[] x = vector(n);
        double[] y = vector(n);
        double[] z = vector(n);
        return switch (name) {
            case "atax" -> () -> result = LinearAlgebra.atax(n, n, a, x);
            case "bicg" -> () -> LinearAlgebra.bicg(n, n, a, w, x, y, z);
            case "mvt" -> () -> LinearAlgebra.mvt(n, w, x, y, z, a);
            case "gemver" -> () -> LinearAlgebra.gemver(n, ALPHA, BETA, a, b, w, x);
            case "gesummv" -> () -> LinearAlgebra.gesummv(n, ALPHA, BETA, a, b, x, y);
            default -> () -> Solvers.trisolv(n, a, x, y);
        };
    }

    private Runnable stencil(String name) {
        int n = size(name.equals("jacobi2d") ? 1300 : name.equals("seidel2d") ? 2000 : 1000);
        int columns = name.equals("fdtd2d") ? size(1200) : n;
        double[][] a = matrix(n, columns);
        double[][] b = matrix(n, columns);
        double[][] c = matrix(n, columns);
        double[][] d = matrix(n, columns);
        double[] source = vector(size(500));
        return switch (name) {
            case "jacobi2d" -> () -> Stencils.jacobi2d(size(500), n, a, b);
            case "fdtd2d" -> () -> Stencils.fdtd2d(n, columns, a, b, c, source);
            case "adi" -> () -> Stencils.adi(size(100), n, a, b, c, d);
            default -> () -> Stencils.seidel2d(size(20), n, a);
        };
    }

    private Runnable statistics(String name) {
        int m = size(1200);
        int n = size(1400);
        double[][] data = matrix(n, m);
        double[][] out = matrix(m, m);
        return name.equals("covariance") ? () -> Mining.covariance(m, n, data, out)
                : () -> Mining.correlation(m, n, data, out);
    }

    private Runnable prepare(String name) {
        switch (name) {
            case "atax", "bicg", "mvt", "gemver", "gesummv", "trisolv":
                return vectors(name);
            case "jacobi2d", "fdtd2d", "adi", "seidel2d":
                return stencil(name);
            case "covariance", "correlation":
                return statistics(name);
            case "lu", "cholesky": {
                double[][] a = dominant(size(2000));
                return name.equals("lu") ? () -> Solvers.lu(a.length, a) : () -> Solvers.cholesky(a.length, a);
            }
            case "gramSchmidt": {
                double[][] a = matrix(size(1200), size(1000));
                double[][] r = matrix(size(1000), size(1000));
                double[][] q = matrix(size(1200), size(1000));
                return () -> Solvers.gramSchmidt(a.length, r.length, a, r, q);
            }
            case "durbin": {
                double[] r = vector(size(2000));
                double[] y = vector(r.length);
                return () -> Solvers.durbin(r.length, r, y);
            }
            case "doitgen": {
                double[][][] a = cube(size(150), size(140), size(160));
                double[][] c4 = matrix(size(160), size(160));
                return () -> LinearAlgebra.doitgen(a.length, a[0].length, c4.length, a, c4);
            }
            case "heat3d": {
                int n = size(120);
                double[][][] a = cube(n, n, n);
                double[][][] b = cube(n, n, n);
                return () -> Stencils.heat3d(size(500), n, a, b);
            }
            case "jacobi1d": {
                double[] a = vector(Check.size(50, 5000, 1_000_000));
                double[] b = vector(a.length);
                return () -> Stencils.jacobi1d(size(500), a.length, a, b);
            }
            default:
                return products(name);
        }
    }

    private void restore() {
        for (int i = 0; i < rows.size(); i++) {
            System.arraycopy(originals.get(i), 0, rows.get(i), 0, rows.get(i).length);
        }
    }

    public static void main(String[] args) {
        PolyBench bench = new PolyBench();
        Runnable work = bench.prepare(System.getProperty("name"));
        bench.rows.forEach(row -> bench.originals.add(row.clone()));
        Check.time(bench::restore, work);
        long hash = 0;
        for (double[] row : bench.rows) {
            hash = 31 * hash + java.util.Arrays.hashCode(row);
        }
        Check.exact("data", hash);
        Check.exact("result", bench.result);
    }
}
