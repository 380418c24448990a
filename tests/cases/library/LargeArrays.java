// Arrays so large that a device copies parts of them while it computes others.
// offload: required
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
    }
}
