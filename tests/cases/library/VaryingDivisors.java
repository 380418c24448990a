// Quotients at and beside whole numbers, which a division by way of doubles would get wrong first.
// offload: required
import java.util.SplittableRandom;
import java.util.stream.IntStream;

public class VaryingDivisors {
    private static final int N = Check.size(300, 60_000, 2_000_000);
    private static final long[] EDGES = {1, -1, 2, 3, -7, 49, Integer.MAX_VALUE, Integer.MIN_VALUE, (1L << 53) + 1,
        Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1};

    private static long anySize(SplittableRandom random) {
        long value = random.nextInt(4) == 0 ? EDGES[random.nextInt(EDGES.length)]
            : random.nextLong() >> random.nextInt(64);
        return (int) value == 0 ? value | 1 : value;
    }

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(5);
        long[] dividends = new long[N];
        long[] divisors = new long[N];
        int[] shared = IntStream.range(0, 24).map(i -> (int) anySize(random)).toArray();
        int[] ints = new int[N];
        for (int i = 0; i < N; i++) {
            divisors[i] = anySize(random);
            long any = anySize(random);
            dividends[i] = i % 4 == 0 ? any : any / divisors[i] * divisors[i] + i % 4 - 2;
            ints[i] = (int) any / shared[i % shared.length] * shared[i % shared.length] + i % 5 - 2;
        }
        Check.exact("quotients", IntStream.range(0, N).parallel().mapToLong(i -> dividends[i] / divisors[i]).toArray());
        Check.exact("rests", IntStream.range(0, N).parallel().mapToLong(i -> dividends[i] % divisors[i]).toArray());
        Check.exact("constants", IntStream.range(0, N).parallel().mapToLong(i -> {
            long x = dividends[i], hash = x / 10;
            hash = 31 * (31 * hash + x % 1_000_000_007L) + x / -3;
            return 31 * (31 * hash + x % Long.MAX_VALUE) + x / (Long.MIN_VALUE + 1) + x / Long.MIN_VALUE;
        }).toArray());
        Check.exact("shared", IntStream.range(0, N).parallel().map(i -> {
            int hash = 0;
            for (int divisor : shared) {
                hash = 31 * (31 * hash + ints[i] / divisor) + ints[i] % divisor;
            }
            return hash;
        }).toArray());
    }
}
