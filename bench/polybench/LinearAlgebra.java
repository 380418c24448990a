/** PolyBench's BLAS routines and kernels. */
final class LinearAlgebra {
    private LinearAlgebra() {}

    static void gemm(int ni, int nj, int nk, double alpha, double beta, double[][] c, double[][] a, double[][] b) {
        for (int i = 0; i < ni; i++) {
            for (int j = 0; j < nj; j++) {
                c[i][j] *= beta;
            }
            for (int k = 0; k < nk; k++) {
                for (int j = 0; j < nj; j++) {
                    c[i][j] += alpha * a[i][k] * b[k][j];
                }
            }
        }
    }

    /** d = alpha a b c + beta d */
    static void twoMm(double alpha, double beta, double[][] a, double[][] b, double[][] c, double[][] d) {
        double[][] ab = new double[a.length][c.length];
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < c.length; j++) {
                for (int k = 0; k < b.length; k++) {
                    ab[i][j] += alpha * a[i][k] * b[k][j];
                }
            }
        }
        for (int i = 0; i < d.length; i++) {
            for (int j = 0; j < d[i].length; j++) {
                d[i][j] *= beta;
                for (int k = 0; k < c.length; k++) {
                    d[i][j] += ab[i][k] * c[k][j];
                }
            }
        }
    }

    static double[][] threeMm(double[][] a, double[][] b, double[][] c, double[][] d) {
        return product(product(a, b), product(c, d));
    }

    private static double[][] product(double[][] x, double[][] y) {
        double[][] result = new double[x.length][y[0].length];
        for (int i = 0; i < x.length; i++) {
            for (int j = 0; j < y[0].length; j++) {
                double sum = 0;
                for (int k = 0; k < y.length; k++) {
                    sum += x[i][k] * y[k][j];
                }
                result[i][j] = sum;
            }
        }
        return result;
    }

    static void doitgen(int nr, int nq, int np, double[][][] a, double[][] c4) {
        double[][] sum = new double[nq][np];
        for (int r = 0; r < nr; r++) {
            for (int q = 0; q < nq; q++) {
                for (int p = 0; p < np; p++) {
                    sum[q][p] = 0;
                    for (int s = 0; s < np; s++) {
                        sum[q][p] += a[r][q][s] * c4[s][p];
                    }
                }
                for (int p = 0; p < np; p++) {
                    a[r][q][p] = sum[q][p];
                }
            }
        }
    }

    /** Only the lower half of the symmetric a is read. */
    static void symm(int m, int n, double alpha, double beta, double[][] c, double[][] a, double[][] b) {
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < n; j++) {
                double below = 0;
                for (int k = 0; k < i; k++) {
                    c[k][j] += alpha * b[i][j] * a[i][k];
                    below += b[k][j] * a[i][k];
                }
                c[i][j] = beta * c[i][j] + alpha * b[i][j] * a[i][i] + alpha * below;
            }
        }
    }

    static void syrk(int n, int m, double alpha, double beta, double[][] c, double[][] a) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j <= i; j++) {
                c[i][j] *= beta;
            }
            for (int k = 0; k < m; k++) {
                for (int j = 0; j <= i; j++) {
                    c[i][j] += alpha * a[i][k] * a[j][k];
                }
            }
        }
    }

    static void syr2k(int n, int m, double alpha, double beta, double[][] c, double[][] a, double[][] b) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j <= i; j++) {
                c[i][j] *= beta;
            }
            for (int k = 0; k < m; k++) {
                for (int j = 0; j <= i; j++) {
                    c[i][j] += a[j][k] * alpha * b[i][k] + b[j][k] * alpha * a[i][k];
                }
            }
        }
    }

    static void trmm(int m, int n, double alpha, double[][] a, double[][] b) {
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < n; j++) {
                for (int k = i + 1; k < m; k++) {
                    b[i][j] += a[k][i] * b[k][j];
                }
                b[i][j] *= alpha;
            }
        }
    }

    static double[] atax(int m, int n, double[][] a, double[] x) {
        double[] y = new double[n];
        double[] ax = new double[m];
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < n; j++) {
                ax[i] += a[i][j] * x[j];
            }
            for (int j = 0; j < n; j++) {
                y[j] += a[i][j] * ax[i];
            }
        }
        return y;
    }

    static void bicg(int n, int m, double[][] a, double[] s, double[] q, double[] p, double[] r) {
        java.util.Arrays.fill(s, 0);
        for (int i = 0; i < n; i++) {
            q[i] = 0;
            for (int j = 0; j < m; j++) {
                s[j] += r[i] * a[i][j];
                q[i] += a[i][j] * p[j];
            }
        }
    }

    static void mvt(int n, double[] x1, double[] x2, double[] y1, double[] y2, double[][] a) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                x1[i] += a[i][j] * y1[j];
            }
        }
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                x2[i] += a[j][i] * y2[j];
            }
        }
    }

    /** The rows of v are the vectors u1, v1, u2, v2, y and z. */
    static void gemver(int n, double alpha, double beta, double[][] a, double[][] v, double[] w, double[] x) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                a[i][j] = a[i][j] + v[0][i] * v[1][j] + v[2][i] * v[3][j];
            }
        }
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                x[i] += beta * a[j][i] * v[4][j];
            }
            x[i] += v[5][i];
        }
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                w[i] += alpha * a[i][j] * x[j];
            }
        }
    }

    static void gesummv(int n, double alpha, double beta, double[][] a, double[][] b, double[] x, double[] y) {
        for (int i = 0; i < n; i++) {
            double ax = 0;
            double bx = 0;
            for (int j = 0; j < n; j++) {
                ax += a[i][j] * x[j];
                bx += b[i][j] * x[j];
            }
            y[i] = alpha * ax + beta * bx;
        }
    }
}
