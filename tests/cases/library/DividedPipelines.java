// A stage or an end that cannot compile, with stages around it that can.
// offload: required
import java.math.BigInteger;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.IntStream;

public class DividedPipelines {
    static long total;

    static int mix(int x) {
        return (x * 0x9E3779B1 >>> 11) % 1009;
    }

    static int slowly(int x) {
        return BigInteger.valueOf(x).pow(3).bitCount();
    }

    static synchronized void add(long amount) {
        total += amount;
    }

    public static void main(String[] args) {
        int n = 9001;
        Check.exact("first", slowly(n));
        IntStream.range(0, n).parallel().map(i -> mix(i)).forEach(x -> add(x));
        Check.exact("locked end", total);
        Check.exact("before", IntStream.range(0, n).parallel().map(i -> mix(i) + 500).map(i -> slowly(i)).sum());
        Check.exact("after", IntStream.range(0, n).parallel().map(i -> slowly(i)).map(x -> mix(x) * x).toArray());
        Check.exact("around", IntStream.range(0, n).parallel().map(i -> mix(i)).map(x -> slowly(x))
                .mapToLong(x -> x + 1).filter(x -> slowly((int) x) > 2).filter(x -> mix((int) x) > 99)
                .map(x -> x * x).sum());
        Check.exact("objects", IntStream.range(0, n).parallel().map(i -> mix(i)).mapToObj(BigInteger::valueOf)
                .map(BigInteger::bitCount).toList());
        IntStream.range(0, n).parallel().map(i -> mix(i)).boxed().map(x -> BigInteger.valueOf(x))
                .forEach(x -> add(x.bitCount()));
        Check.exact("after boxed", total);
        ConcurrentSkipListSet<Integer> seen = new ConcurrentSkipListSet<>();
        int[] out = new int[n];
        IntStream.range(0, n).parallel().peek(i -> seen.add(i % 10)).forEach(i -> out[i] = mix(i));
        Check.exact("each", new Object[] {out, seen.toString()});
    }
}
