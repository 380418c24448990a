import java.util.Arrays;
import java.util.Random;

/** Nobody asked for these loops to move, so each of Math's functions must give the JVM's own bits. */
public class ExactMath {
    private static final int N = 20_000;

    static void intrinsics(double[] xs, double[] ys, double[][] results) {
        for (int i = 0; i < xs.length; i++) { // found
            double x = xs[i];
            results[0][i] = Math.exp(x);
            results[1][i] = Math.log(x);
            results[2][i] = Math.log10(x);
            results[3][i] = Math.pow(x, ys[i]);
            results[4][i] = Math.pow(x, 2) + Math.pow(x, 0.5) + Math.pow(x, 3) + Math.pow(2, x);
            results[5][i] = Math.sin(x);
            results[6][i] = Math.cos(x);
            results[7][i] = Math.tan(x);
            results[8][i] = (float) Math.exp((float) x) + Math.exp(1.1) * Math.sin(0.7);
        }
    }

    /** Before JDK 21 these are native code, and their loop stays on the JVM. */
    static void others(double[] xs, double[] ys, double[][] results) {
        for (int i = 0; i < xs.length; i++) {
            double x = xs[i];
            results[0][i] = Math.expm1(x) + Math.log1p(x);
            results[1][i] = Math.cbrt(x);
            results[2][i] = Math.hypot(x, ys[i]);
            results[3][i] = Math.asin(x) + Math.acos(x);
            results[4][i] = Math.atan(x);
            results[5][i] = Math.atan2(x, ys[i]);
            results[6][i] = Math.sinh(x);
            results[7][i] = Math.cosh(x);
            results[8][i] = Math.tanh(x);
        }
    }

    static double[] inputs(Random random) {
        double[] values = random.doubles(N).map(x -> Math.scalb(x - 0.3, random.nextInt(24) - 12)).toArray();
        double[] odd = {0.0, -0.0, 1, -1, Double.NaN, 1 / 0.0, -1 / 0.0, 1e300, 4e-320};
        for (double value : odd) {
            values[random.nextInt(N)] = value;
        }
        return values;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        double[] xs = inputs(random);
        double[] ys = inputs(random);
        double[][] results = new double[9][N];
        intrinsics(xs, ys, results);
        System.out.println(Arrays.stream(results).map(Arrays::hashCode).toList());
        others(xs, ys, results);
        System.out.println(Arrays.stream(results).map(Arrays::hashCode).toList());
    }
}
