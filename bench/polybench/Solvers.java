/** PolyBench's solvers. The two factorisations go by columns, in which form their updates are independent. */
final class Solvers {
    private Solvers() {}

    static void lu(int n, double[][] a) {
        for (int k = 0; k < n; k++) {
            for (int i = k + 1; i < n; i++) {
                a[i][k] /= a[k][k];
                for (int j = k + 1; j < n; j++) {
                    a[i][j] -= a[i][k] * a[k][j];
                }
            }
        }
    }

    static void cholesky(int n, double[][] a) {
        for (int j = 0; j < n; j++) {
            for (int i = j; i < n; i++) {
                for (int k = 0; k < j; k++) {
                    a[i][j] -= a[i][k] * a[j][k];
                }
            }
            a[j][j] = Math.sqrt(a[j][j]);
            for (int i = j + 1; i < n; i++) {
                a[i][j] /= a[j][j];
            }
        }
    }

    static void gramSchmidt(int m, int n, double[][] a, double[][] r, double[][] q) {
        for (int k = 0; k < n; k++) {
            double norm = 0;
            for (int i = 0; i < m; i++) {
                norm += a[i][k] * a[i][k];
            }
            r[k][k] = Math.sqrt(norm);
            for (int i = 0; i < m; i++) {
                q[i][k] = a[i][k] / r[k][k];
            }
            for (int j = k + 1; j < n; j++) {
                r[k][j] = 0;
                for (int i = 0; i < m; i++) {
                    r[k][j] += q[i][k] * a[i][j];
                }
                for (int i = 0; i < m; i++) {
                    a[i][j] -= q[i][k] * r[k][j];
                }
            }
        }
    }

    static void trisolv(int n, double[][] l, double[] x, double[] b) {
        for (int i = 0; i < n; i++) {
            x[i] = b[i];
            for (int j = 0; j < i; j++) {
                x[i] -= l[i][j] * x[j];
            }
            x[i] /= l[i][i];
        }
    }

    static void durbin(int n, double[] r, double[] y) {
        double[] z = new double[n];
        double beta = 1;
        double alpha = -r[0];
        y[0] = alpha;
        for (int k = 1; k < n; k++) {
            beta *= 1 - alpha * alpha;
            double sum = 0;
            for (int i = 0; i < k; i++) {
                sum += r[k - i - 1] * y[i];
            }
            alpha = -(r[k] + sum) / beta;
            for (int i = 0; i < k; i++) {
                z[i] = y[i] + alpha * y[k - i - 1];
            }
            System.arraycopy(z, 0, y, 0, k);
            y[k] = alpha;
        }
    }
}
