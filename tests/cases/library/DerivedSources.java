// Streams that come from concat, iterate and the generators of random numbers.
// offload: required
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

public class DerivedSources {
    static void iterations(int step) {
        Check.exact("iterate", IntStream.iterate(5, i -> i + step).parallel().filter(i -> i % 7 == 3).limit(3000)
                .toArray());
        Check.exact("wraps", IntStream.iterate(Integer.MIN_VALUE + 9, i -> i - 4).parallel().limit(9).toArray());
        Check.exact("first", LongStream.iterate(1L << 40, x -> x + 2).parallel().filter(x -> x % 9973 == 17).findFirst());
    }

    // Threads take turns at one generator, so only what does not depend on the order can be compared.
    static void generators(int n) {
        Random random = new Random(42);
        Check.exact("ints", random.ints(n).parallel().mapToLong(x -> (long) x * x).sum());
        Check.exact("bounded", random.ints(n, -5, 1000).parallel().map(x -> x * x).sum());
        Check.exact("next", random.nextLong());
        Check.close("doubles", 0.03, random.doubles(n, 2, 4).parallel().map(x -> x * x).average().orElseThrow());
        Check.close("longs", 0.03, random.longs(0, 100).limit(n).parallel().filter(x -> x < 50).count());
        Check.close("local", 0.03, ThreadLocalRandom.current().doubles(n).parallel().map(Math::sqrt).sum());
    }

    public static void main(String[] args) {
        int n = 50_021;
        int[] some = IntStream.range(0, 999).map(i -> i * i).toArray();
        Check.exact("concat", IntStream.concat(IntStream.range(3, n), Arrays.stream(some, 5, 900)).parallel()
                .map(x -> x ^ x >> 3).toArray());
        Check.exact("three", LongStream.concat(LongStream.concat(LongStream.range(0, n), LongStream.of(7)),
                LongStream.range(-n, 0).parallel().map(x -> x * x)).reduce(0, (x, y) -> y != 0 ? y : x));
        Check.exact("lists", Stream.concat(List.of("a", "bb", "ccc").stream(), Stream.of("dddd", "")).parallel()
                .mapToInt(String::length).toArray());
        iterations(3);
        iterations(11);
        generators(n);
    }
}
