// Loops whose iterations mostly change nothing, with the rare one at every distance from the start and from the end.
// offload: required
// handed back: 600
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

public class QuietLoops {
    record Entry(int key, float weight) { }

    static final int ITEMS = 300;

    static int[] each(java.util.function.IntUnaryOperator function) {
        return IntStream.range(0, ITEMS).parallel().map(function).toArray();
    }

    static long leastFactor(long n) {
        for (long d = 5; d * d <= n; d += 6) {
            if (n % d == 0) return d;
            if (n % (d + 2) == 0) return d + 2;
        }
        return n;
    }

    static void divisions() {
        Check.exact("primes", IntStream.range(90_000, 90_000 + ITEMS).parallel().filter(n -> {
            for (int d = 2; d * d <= n; d++) if (n % d == 0) return false;
            return true;
        }).toArray());
        Check.exact("factors", LongStream.range(0, ITEMS).parallel().map(n -> leastFactor(3_000_000 + n)).toArray());
        Check.exact("none", each(i -> IntStream.rangeClosed(2, i).noneMatch(d -> (70_001 + i) % d == 0) ? 1 : 0));
        Check.exact("through zero", each(i -> {
            try {
                for (int d = -i; d < 100; d++) if (1009 % d == 0 && d != -1) return d;
                return 0;
            } catch (ArithmeticException e) {
                return -1;
            }
        }));
    }

    /** Only one item in sixteen goes far, so the others leave their lanes idle. */
    static int reach(int item) {
        return item % 16 == 3 ? item : item % 3;
    }

    static void counters() {
        Check.exact("wraps up", each(i -> {
            int k = Integer.MAX_VALUE - reach(i) * 3;
            while (k > 0 || k < Integer.MIN_VALUE + reach(i)) k += 3;
            return k;
        }));
        Check.exact("wraps down", each(i -> {
            long k = Long.MIN_VALUE + reach(i);
            while (k < 0) k--;
            return (int) k;
        }));
        Check.exact("two counters", each(i -> {
            int low = 0, high = 5 * reach(i), hits = 0;
            for (; low < high; low += 2, high -= 3) if ((low * 7 + high) % 53 == 0) hits++;
            return hits * 1000 + low;
        }));
    }

    static void searches(Random random) {
        int[] ints = random.ints(ITEMS + 200, 1, 400).toArray();
        Check.exact("down", each(i -> {
            int k = reach(i);
            while (k >= 0 && ints[k] != i) k--;
            return k;
        }));
        Check.exact("test last", each(i -> {
            int k = ITEMS - reach(i);
            do {
                if (ints[k] == i) break;
            } while (++k <= ITEMS);
            return k;
        }));
        Check.exact("runs off", each(i -> {
            try {
                int k = i;
                while (ints[k] < (reach(i) > 2 ? 398 + i % 5 : 50)) k++;
                return k;
            } catch (ArrayIndexOutOfBoundsException e) {
                return -1;
            }
        }));
        byte[] bytes = new byte[ITEMS + 70];
        random.nextBytes(bytes);
        Check.exact("bytes", each(i -> {
            for (int k = 0; k < reach(i) + i % 2 * 4; k++) if (bytes[k] == (byte) i) return k;
            return -1;
        }));
        Entry[] entries = new Entry[ITEMS];
        Arrays.setAll(entries, i -> new Entry(ints[i], random.nextFloat()));
        Check.exact("objects", each(i -> {
            for (int k = 0; k < reach(i); k++) if (entries[k].key == i || entries[k].weight > 0.998f) return k;
            return -1;
        }));
    }

    /** An item first reads its own object at some later iteration, or never, and anew in each outer one. */
    static void firstUses(Random random) {
        Entry[] entries = new Entry[ITEMS];
        Arrays.setAll(entries, i -> i % 7 == 0 ? null : new Entry(random.nextInt(), 0));
        Check.exact("first uses", each(i -> {
            int hash = 0;
            for (int round = 0; round < 2 + i % 3; round++) {
                Entry own = entries[(i * 11 + round) % ITEMS];
                for (int k = 0; k < 40; k++) if (own != null && k > i % 45) hash = 31 * hash + own.key;
            }
            return hash;
        }));
    }

    static void rows(Random random) {
        double[] specials = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY};
        double[][] rows = new double[ITEMS / 2][];
        Arrays.setAll(rows, i -> random.doubles(i).map(x -> x < 0.03 ? specials[(int) (x * 110)] : x).toArray());
        Check.exact("least", Arrays.stream(rows).parallel().mapToDouble(row -> {
            double least = 1;
            for (double x : row) if (x <= least) least = x;
            return least;
        }).toArray());
        Check.exact("min", Arrays.stream(rows).parallel().mapToDouble(row -> {
            double least = 1;
            for (double x : row) least = Math.min(least, x);
            return least;
        }).toArray());
        Check.exact("counts", Arrays.stream(rows).parallel().mapToInt(row -> {
            int count = 0;
            for (double x : row) if (x < 0.5) count++;
            return count;
        }).toArray());
        // A store changes what the next iterations find.
        Arrays.stream(rows).parallel().forEach(row -> {
            for (int k = 0; k + 3 < row.length; k++) if (row[k] > 0.96) row[k + 3] = row[k] - 0.01;
        });
        Check.exact("carried", rows);
    }

    static int[][] shortestPaths(Random random, int n) {
        int[][] distances = new int[n][];
        Arrays.setAll(distances, i -> random.ints(n, 1, 1000).toArray());
        for (int k = 0; k < n; k += 9) {
            int via = k;
            IntStream.range(0, n).parallel().forEach(i -> {
                int[][] d = distances;
                for (int j = 0; j < n; j++) if (d[i][via] + d[via][j] < d[i][j]) d[i][j] = d[i][via] + d[via][j];
            });
        }
        return distances;
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        divisions();
        counters();
        searches(random);
        firstUses(random);
        rows(random);
        Check.exact("paths", shortestPaths(random, 90));
    }
}
