// Arrays.parallelSort and parallelPrefix on numbers: whole arrays and ranges, signed zeroes and NaNs.
// offload: required
import java.util.Arrays;
import java.util.Random;

public class SortsAndScans {
    static final double[] SPECIAL = {0.0, -0.0, Double.NaN, Double.longBitsToDouble(-1), Double.MIN_VALUE,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};

    static void sorts(Random random, int n, int from, int end) {
        int[] ints = random.ints(n).toArray();
        long[] longs = random.longs(n).map(x -> x >> (x & 63)).toArray();
        double[] doubles = random.doubles(n, -1e9, 1e9).map(x -> x > 9e8 ? SPECIAL[(int) x % 7] : x).toArray();
        float[] floats = new float[n];
        for (int i = 0; i < n; i++) {
            floats[i] = (float) doubles[i];
        }
        Arrays.parallelSort(ints, from, end);
        Arrays.parallelSort(longs, from, end);
        Arrays.parallelSort(floats, from, end);
        Arrays.parallelSort(doubles, from, end);
        Check.exact("sorted", new Object[] {ints, longs, floats, doubles});
    }

    static void scans(Random random, int n, int from, int end) {
        int[] ints = random.ints(n).toArray();
        long[] maps = random.longs(n).toArray();
        double[] doubles = random.doubles(n).toArray();
        Arrays.parallelPrefix(ints, from, end, Integer::sum);
        // Composes x -> a * x + b, packed as a:b, which is associative but does not commute.
        Arrays.parallelPrefix(maps, from, end,
                (p, q) -> (p >>> 32) * (q >>> 32) << 32 | (q >>> 32) * p + q & 0xffffffffL);
        Arrays.parallelPrefix(doubles, from, end, Math::max);
        Check.exact("scanned", new Object[] {ints, maps, doubles});
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        sorts(random, 70_001, 0, 70_001);
        sorts(random, 20_000, 17, 17 + 16_384);
        scans(random, 70_001, 0, 70_001);
        scans(random, 20_000, 5, 19_000);
    }
}
