// Arrays so large that a device copies parts of them while it computes others.
// offload: required
// handed back: 400
import java.util.Arrays;
import java.util.stream.IntStream;

public class LargeArrays {
    public static void main(String[] args) {
        int n = Check.size(1001, 5_000_001, 20_000_001);
        long[] values = new long[n];
        long[] results = new long[n + 5];
        long[] table = {3, 5, 7, 11};
        Arrays.setAll(values, i -> i * 31L);
        Arrays.fill(results, -1);
        IntStream.range(2, n - 1).parallel().forEach(i -> results[i + 3] = values[i - 2] + values[i + 1] * table[i & 3]);
        Check.exact("neighbours", Arrays.hashCode(results));
        IntStream.range(0, n).parallel().forEach(i -> results[n - 1 - i] += values[i]);
        Check.exact("reversed", Arrays.hashCode(results));
        IntStream.range(0, n).parallel().filter(i -> i % 1000 < 700).forEach(i -> results[i] = values[n - 1 - i]);
        Check.exact("some", Arrays.hashCode(results));
        IntStream.range(0, n / 2).parallel().forEach(i -> values[2 * i] += values[2 * i + 1] + results[2 * i]);
        Check.exact("pairs", Arrays.hashCode(values));
        faults(values, results);
        rows(Check.size(31, 2400, 4000));
    }

    /** Some items of later parts leave the device, before or after a store. */
    static void faults(long[] values, long[] results) {
        int n = values.length;
        int[] digits = {1, 4, 1, 5, 9, 2, 6};
        Arrays.setAll(values, i -> i % (n / 3) == n / 4 ? 7 : i % 7);
        IntStream.range(0, n).parallel().forEach(i -> {
            try {
                results[i] += digits[(int) values[i]];
            } catch (ArrayIndexOutOfBoundsException e) {
                results[i] = -i;
            }
        });
        Check.exact("early faults", Arrays.hashCode(results));
        IntStream.range(0, n).parallel().forEach(i -> {
            try {
                results[i] *= 3;
                values[i] += digits[(int) values[i]];
            } catch (ArrayIndexOutOfBoundsException e) {
                values[i] = results[i];
            }
        });
        Check.exact("late faults", Arrays.hashCode(results) * 31L + Arrays.hashCode(values));
    }

    static void rows(int n) {
        float[][] from = new float[n][n];
        float[][] to = new float[n][n];
        for (int y = 0; y < n; y++) {
            for (int x = 0; x < n; x++) from[y][x] = (x * 7 + y * 13) % 101;
        }
        from[n - 2] = from[3];
        IntStream.range(1, n - 1).parallel().forEach(y -> {
            for (int x = 0; x < n; x++) to[y][x] += from[y - 1][x] - from[y + 1][x];
        });
        Check.exact("rows", Arrays.deepHashCode(to));
        IntStream.range(0, n).parallel().forEach(y -> {
            for (int x = y % 2; x < n; x += 2) to[n - 1 - y][x] = from[y][x];
        });
        Check.exact("flipped rows", Arrays.deepHashCode(to));
    }
}
