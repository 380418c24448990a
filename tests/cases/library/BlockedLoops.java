// Loop nests that are tiled or blocked in registers, at sizes that leave remainders, and divisions by launch constants.
// offload: required
import java.util.Random;
import java.util.stream.IntStream;

public class BlockedLoops {
    static float[] floats(int length) {
        Random random = new Random(length);
        float[] values = new float[length];
        for (int i = 0; i < length; i++) values[i] = random.nextFloat() - 0.5f;
        return values;
    }

    static float[] flatProduct(int rows, int depth, int columns) {
        float[] a = floats(rows * depth), b = floats(depth * columns), c = new float[rows * columns];
        IntStream.range(0, rows * columns).parallel().forEach(i -> {
            float sum = 0;
            for (int k = 0; k < depth; k++) sum += a[i / columns * depth + k] * b[k * columns + i % columns];
            c[i] = sum;
        });
        return c;
    }

    static float[] accumulateRows(int rows, int depth, int columns) {
        float[] a = floats(rows * depth), b = floats(depth * columns), c = floats(rows * columns);
        IntStream.range(0, rows).parallel().forEach(i -> {
            for (int j = 0; j < columns; j++) {
                float sum = c[i * columns + j];
                for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[j * depth + k];
                c[i * columns + j] = sum;
            }
        });
        return c;
    }

    /** Each loop keeps what it has packed for a column, which the next launch must not find. */
    static float[] twoProducts(float[] a, float[] b, float[] c, int n) {
        float[] out = new float[n * n];
        IntStream.range(0, n * n).parallel().forEach(i -> {
            float first = 0, second = 0;
            for (int k = 0; k < n; k++) first += a[i / n * n + k] * b[i % n * n + k];
            for (int k = 0; k < n; k++) second += a[i / n * n + k] * c[i % n * n + k];
            out[i] = first - second;
        });
        return out;
    }

    static int[] divide(int[] dividends, int divisor) {
        return IntStream.of(dividends).parallel().map(x -> x / divisor * 31 + x % divisor).toArray();
    }

    public static void main(String[] args) {
        int[][] shapes = {{131, 67, 259}, {129, 70, 130}, {3, 64, 257}, {260, 1, 33}, {66, 0, 67}, {514, 33, 3}};
        for (int[] shape : shapes) {
            String name = shape[0] + "x" + shape[1] + "x" + shape[2];
            Check.exact("flat" + name, flatProduct(shape[0], shape[1], shape[2]));
            Check.exact("rows" + name, accumulateRows(shape[0], shape[1], shape[2]));
        }
        for (int round = 0; round < 3; round++) {
            Check.exact("two" + round, twoProducts(floats(1024), floats(1025 + round), floats(1030 + round), 32));
        }
        int[] dividends = new Random(1).ints(4000).toArray();
        for (int i = 0; i < 200; i++) {
            dividends[i] = i - 100;
            dividends[200 + i] = Integer.MAX_VALUE - 100 + i;
        }
        for (int divisor : new int[] {7, 1, 2, 3, 64, 641, 1 << 30, (1 << 30) + 1, Integer.MAX_VALUE, -1, -7, Integer.MIN_VALUE, 5}) {
            Check.exact("by" + divisor, divide(dividends, divisor));
        }
    }
}
