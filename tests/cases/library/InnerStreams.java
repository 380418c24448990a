// Streams inside an item run within it, in order.
// offload: required
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

public class InnerStreams {
    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, 1003).parallel().mapToLong(body).toArray());
    }

    public static void main(String[] args) {
        double[][] rows = new double[1003][];
        Arrays.setAll(rows, i -> IntStream.range(0, 1 + i % 23).mapToDouble(k -> (k * 31 + i) % 17).toArray());
        List<Integer> list = IntStream.range(0, 40).boxed().collect(Collectors.toList());
        each("sum", i -> IntStream.range(0, i).sum());
        each("filterMap", i -> IntStream.rangeClosed(1, i).filter(k -> i % k == 0).map(k -> k * k).sum());
        each("count", i -> LongStream.range(0, i).filter(k -> k % 7 == 3).count());
        each("bounds", i -> IntStream.rangeClosed(500, i).sum() + LongStream.rangeClosed(i, 400).sum()
                + IntStream.range(i, 300).count()
                + IntStream.rangeClosed(Integer.MAX_VALUE - i, Integer.MAX_VALUE).sum());
        each("max", i -> (long) Arrays.stream(rows[i]).max().orElse(-1));
        each("doubleSum", i -> (long) Arrays.stream(rows[i]).map(x -> x * x).sum());
        each("average", i -> (long) (100 * Arrays.stream(rows[i]).average().getAsDouble()));
        each("statistics", i -> IntStream.range(0, i).summaryStatistics().getSum());
        each("anyMatch", i -> IntStream.range(2, i).anyMatch(k -> i % k == 0) ? 1 : 0);
        each("noneMatch", i -> Arrays.stream(rows[i]).noneMatch(x -> x == 3) ? 1 : 0);
        each("findFirst", i -> IntStream.range(2, i).filter(k -> i % k == 0).findFirst().orElse(0));
        each("reduce", i -> IntStream.range(0, i % 30).reduce(1, (x, y) -> x * 31 + y));
        each("toArray", i -> IntStream.range(0, 1 + i % 30).map(k -> k * i).toArray()[i % 30 / 2]);
        each("filteredArray", i -> IntStream.range(0, i % 60).filter(k -> k % 3 != 0).toArray().length);
        each("parallel", i -> IntStream.range(0, i).parallel().mapToLong(k -> (long) k * i).sum());
        each("parallelArray", i -> Arrays.stream(rows[i]).parallel().map(x -> x + 1).toArray().length);
        each("twoDeep", i -> IntStream.range(0, i % 9).map(j -> IntStream.range(0, j).map(k -> k * i).sum()).sum());
        each("list", i -> list.stream().filter(x -> x < i).mapToInt(x -> x).sum());
        each("nearest", i -> list.stream().min(Comparator.comparingInt(x -> Math.abs(x * x - i))).get());
        each("boxedList", i -> IntStream.range(0, i % 9).boxed().collect(Collectors.toList()).size());
        each("toList", i -> Stream.of(i, 2, 3).map(x -> x + 1).toList().get(i % 3));
        each("iterate", i -> IntStream.iterate(i, k -> k > 0, k -> k / 2).sum());
        each("limit", i -> IntStream.iterate(i, k -> k * 3).limit(i % 7).sum());
        each("flatMap", i -> IntStream.range(0, i % 9).flatMap(k -> IntStream.range(0, k)).sum());
        each("forEach", i -> {
            long[] total = new long[1];
            IntStream.range(0, i).forEach(k -> total[0] += k ^ i);
            return total[0];
        });
        Check.exact("rows", Arrays.stream(rows).parallel().map(row -> Arrays.stream(row).map(x -> x / 2).toArray())
                .toArray(double[][]::new));
    }
}
