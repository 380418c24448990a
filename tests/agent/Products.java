import java.util.Arrays;
import java.util.stream.IntStream;

/** Expects a product and a sum to be "fused" or to be "rounded" apart, on values where the two differ. */
public final class Products {
    public static void main(String[] args) {
        double[] x = new double[1000];
        Arrays.setAll(x, i -> 1 + Math.scalb(i + 1.0, -40));
        double[] out = IntStream.range(0, x.length).parallel().mapToDouble(i -> x[i] * x[i] - 1).toArray();
        for (int i = 0; i < x.length; i++) {
            double fused = Math.fma(x[i], x[i], -1);
            double rounded = x[i] * x[i] - 1;
            Expect.that(fused != rounded, "the test cannot tell them apart");
            Expect.that(out[i] == (args[0].equals("fused") ? fused : rounded), "it is not " + args[0]);
        }
    }
}
