import java.util.Random;
import java.util.stream.IntStream;

/** The plain triple loop, with a row for an item. Checks a sample of cells against the JVM's own sums. */
public final class PlainProduct {
    private PlainProduct() {}

    private static float cell(float[] a, float[] b, int n, int row, int column) {
        float sum = 0;
        for (int k = 0; k < n; k++) {
            sum += a[row * n + k] * b[k * n + column];
        }
        return sum;
    }

    public static void main(String[] args) {
        int n = Integer.parseInt(args[0]);
        float[] a = new float[n * n];
        float[] b = new float[n * n];
        float[] c = new float[n * n];
        Random random = new Random(1);
        for (int i = 0; i < a.length; i++) {
            a[i] = random.nextFloat() - 0.5f;
            b[i] = random.nextFloat() - 0.5f;
        }
        Check.time(() -> IntStream.range(0, n).parallel().forEach(row -> {
            for (int column = 0; column < n; column++) {
                c[row * n + column] = cell(a, b, n, row, column);
            }
        }));
        float tolerance = Boolean.getBoolean("bromo.relaxed") ? 1e-3f : 0;
        for (int i = 0; i < c.length; i += c.length / 1000 | 1) {
            if (!(Math.abs(c[i] - cell(a, b, n, i / n, i % n)) <= tolerance)) {
                throw new AssertionError("cell " + i + " differs");
            }
        }
    }
}
