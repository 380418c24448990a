/** PolyBench's stencils. */
final class Stencils {
    private Stencils() {}

    static void jacobi1d(int steps, int n, double[] a, double[] b) {
        for (int t = 0; t < steps; t++) {
            for (int i = 1; i < n - 1; i++) {
                b[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
            }
            for (int i = 1; i < n - 1; i++) {
                a[i] = 0.33333 * (b[i - 1] + b[i] + b[i + 1]);
            }
        }
    }

    static void jacobi2d(int steps, int n, double[][] a, double[][] b) {
        for (int t = 0; t < steps; t++) {
            average(n, a, b);
            average(n, b, a);
        }
    }

    private static void average(int n, double[][] from, double[][] to) {
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1; j < n - 1; j++) {
                to[i][j] = 0.2 * (from[i][j] + from[i][j - 1] + from[i][j + 1] + from[i + 1][j] + from[i - 1][j]);
            }
        }
    }

    static void heat3d(int steps, int n, double[][][] a, double[][][] b) {
        for (int t = 0; t < steps; t++) {
            diffuse(n, a, b);
            diffuse(n, b, a);
        }
    }

    private static void diffuse(int n, double[][][] from, double[][][] to) {
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1; j < n - 1; j++) {
                for (int k = 1; k < n - 1; k++) {
                    double here = from[i][j][k];
                    to[i][j][k] = 0.125 * (from[i + 1][j][k] - 2 * here + from[i - 1][j][k])
                            + 0.125 * (from[i][j + 1][k] - 2 * here + from[i][j - 1][k])
                            + 0.125 * (from[i][j][k + 1] - 2 * here + from[i][j][k - 1]) + here;
                }
            }
        }
    }

    static void fdtd2d(int nx, int ny, double[][] ex, double[][] ey, double[][] hz, double[] source) {
        for (double signal : source) {
            for (int j = 0; j < ny; j++) {
                ey[0][j] = signal;
            }
            for (int i = 1; i < nx; i++) {
                for (int j = 0; j < ny; j++) {
                    ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
                }
            }
            for (int i = 0; i < nx; i++) {
                for (int j = 1; j < ny; j++) {
                    ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
                }
            }
            for (int i = 0; i < nx - 1; i++) {
                for (int j = 0; j < ny - 1; j++) {
                    hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
                }
            }
        }
    }

    /** Alternating direction implicit: each half step solves a tridiagonal system for every column, or every row. */
    static void adi(int steps, int n, double[][] u, double[][] v, double[][] p, double[][] q) {
        double dt = 1.0 / steps;
        double across = 2 * dt * n * n;
        double down = dt * n * n;
        double a = -across / 2;
        double b = 1 + across;
        double d = -down / 2;
        double e = 1 + down;
        for (int t = 1; t <= steps; t++) {
            for (int i = 1; i < n - 1; i++) {
                v[0][i] = 1;
                p[i][0] = 0;
                q[i][0] = v[0][i];
                for (int j = 1; j < n - 1; j++) {
                    p[i][j] = -a / (a * p[i][j - 1] + b);
                    q[i][j] = (-d * u[j][i - 1] + (1 + 2 * d) * u[j][i] - d * u[j][i + 1] - a * q[i][j - 1])
                            / (a * p[i][j - 1] + b);
                }
                v[n - 1][i] = 1;
                for (int j = n - 2; j >= 1; j--) {
                    v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
                }
            }
            for (int i = 1; i < n - 1; i++) {
                u[i][0] = 1;
                p[i][0] = 0;
                q[i][0] = u[i][0];
                for (int j = 1; j < n - 1; j++) {
                    p[i][j] = -d / (d * p[i][j - 1] + e);
                    q[i][j] = (-a * v[i - 1][j] + (1 + 2 * a) * v[i][j] - a * v[i + 1][j] - d * q[i][j - 1])
                            / (d * p[i][j - 1] + e);
                }
                u[i][n - 1] = 1;
                for (int j = n - 2; j >= 1; j--) {
                    u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
                }
            }
        }
    }

    /** Every loop has a dependence. */
    static void seidel2d(int steps, int n, double[][] a) {
        for (int t = 0; t < steps; t++) {
            for (int i = 1; i < n - 1; i++) {
                for (int j = 1; j < n - 1; j++) {
                    a[i][j] = (a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] + a[i][j - 1] + a[i][j] + a[i][j + 1]
                            + a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) / 9;
                }
            }
        }
    }
}
