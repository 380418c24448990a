// limit, skip, takeWhile, dropWhile, distinct and sorted, and flatMap before an array or a list.
// offload: required
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

public class StatefulStages {
    record Pair(int first, int second) {}

    static int mix(int x) {
        return (x * 0x9E3779B1 >>> 11) % 1009;
    }

    static IntStream upTo(int n) {
        return IntStream.range(0, n).parallel();
    }

    static void slices(int n) {
        Check.exact("limit", upTo(n).map(i -> mix(i)).limit(n / 3).toArray());
        Check.exact("skip", upTo(n).map(i -> mix(i) + 1).skip(7).map(x -> x * x).sum());
        Check.exact("both", upTo(n).mapToLong(i -> 3L * i).skip(11).limit(n / 2).mapToObj(x -> x + 1).toList());
        Check.exact("filtered limit", upTo(Integer.MAX_VALUE).filter(i -> mix(i) == 5).limit(40).toArray());
        Check.exact("filtered skip", upTo(n).filter(i -> mix(i) < 300).skip(n / 10).asLongStream().sum());
        Check.exact("too few", upTo(n).filter(i -> mix(i) == 6).limit(n).mapToDouble(i -> i / 2.0).toArray());
        List<Integer> list = new ArrayList<>(IntStream.range(0, n).boxed().toList());
        Check.exact("objects", list.parallelStream().filter(i -> mix(i) < 9).map(i -> new Pair(i, mix(i))).limit(25)
                .toArray());
    }

    static void whiles(int n) {
        Check.exact("take", upTo(n).map(i -> i + mix(i)).takeWhile(x -> x < n / 2).toArray());
        Check.exact("take all", upTo(n).takeWhile(i -> mix(i) < 2000).map(i -> i ^ 5).sum());
        Check.exact("drop", upTo(n).filter(i -> i % 3 > 0).dropWhile(i -> i + mix(i) < n / 2).toArray());
        Check.exact("take objects", upTo(n).mapToObj(i -> new Pair(i, mix(i))).takeWhile(p -> p.first < 9000)
                .mapToInt(Pair::second).sum());
    }

    static void expansions(int n) {
        Check.exact("ints", upTo(n / 20).flatMap(i -> IntStream.range(0, mix(i) % 40).map(k -> i * k)).toArray());
        Check.exact("longs", LongStream.range(0, 50).parallel().flatMap(i -> LongStream.range(0, i * i)).toArray());
        Check.exact("doubles", upTo(n / 9).asDoubleStream().mapMulti((x, next) -> {
            for (int k = 0; k < x % 4; k++) {
                next.accept(x / (k + 1));
            }
        }).toArray());
        Check.exact("pairs", upTo(150).boxed().flatMap(i -> IntStream.range(i, 150).mapToObj(j -> new Pair(i, j)))
                .filter(p -> mix(p.first * p.second) < 200).collect(Collectors.toList()));
    }

    public static void main(String[] args) {
        int n = 20_011;
        slices(n);
        whiles(n);
        expansions(n);
        Check.exact("distinct", upTo(n).map(i -> mix(i)).distinct().toArray());
        Check.exact("distinct doubles", Arrays.stream(new double[] {0.0, -0.0, Double.NaN, 1, 0.0, 0 / 0.0})
                .parallel().map(x -> x * 2).distinct().toArray());
        Check.exact("sorted", upTo(n).mapToDouble(i -> 500.0 - mix(i)).sorted().map(x -> x * 3).toArray());
        Check.exact("joined", DoubleStream.concat(upTo(n).mapToDouble(i -> i * 0.5), DoubleStream.of(1, 2, 3))
                .map(x -> x + 1).toArray());
    }
}
