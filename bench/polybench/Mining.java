/** PolyBench's data mining: n samples of m variables. */
final class Mining {
    private Mining() {}

    static void covariance(int m, int n, double[][] data, double[][] cov) {
        double[] mean = means(m, n, data);
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < m; j++) {
                data[i][j] -= mean[j];
            }
        }
        for (int i = 0; i < m; i++) {
            for (int j = i; j < m; j++) {
                cov[i][j] = 0;
                for (int k = 0; k < n; k++) {
                    cov[i][j] += data[k][i] * data[k][j];
                }
                cov[i][j] /= n - 1;
                cov[j][i] = cov[i][j];
            }
        }
    }

    static void correlation(int m, int n, double[][] data, double[][] corr) {
        double[] mean = means(m, n, data);
        double[] deviation = new double[m];
        for (int j = 0; j < m; j++) {
            for (int i = 0; i < n; i++) {
                deviation[j] += (data[i][j] - mean[j]) * (data[i][j] - mean[j]);
            }
            deviation[j] = Math.sqrt(deviation[j] / n);
            deviation[j] = deviation[j] <= 0.1 ? 1 : deviation[j];
        }
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < m; j++) {
                data[i][j] = (data[i][j] - mean[j]) / (Math.sqrt(n) * deviation[j]);
            }
        }
        for (int i = 0; i < m; i++) {
            corr[i][i] = 1;
            for (int j = i + 1; j < m; j++) {
                corr[i][j] = 0;
                for (int k = 0; k < n; k++) {
                    corr[i][j] += data[k][i] * data[k][j];
                }
                corr[j][i] = corr[i][j];
            }
        }
    }

    private static double[] means(int m, int n, double[][] data) {
        double[] mean = new double[m];
        for (int j = 0; j < m; j++) {
            for (int i = 0; i < n; i++) {
                mean[j] += data[i][j];
            }
            mean[j] /= n;
        }
        return mean;
    }
}
