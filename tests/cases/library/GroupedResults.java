// groupingBy, partitioningBy and toMap, and collect into containers of the program's own.
// offload: required
import static java.util.stream.Collectors.averagingInt;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.summarizingInt;
import static java.util.stream.Collectors.summingDouble;
import static java.util.stream.Collectors.summingInt;
import static java.util.stream.Collectors.summingLong;
import static java.util.stream.Collectors.toMap;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class GroupedResults {
    enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES }

    record Cell(int row, int column) implements Comparable<Cell> {
        @Override
        public int compareTo(Cell other) {
            return row != other.row ? row - other.row : column - other.column;
        }
    }

    static final class Extremes {
        int least = Integer.MAX_VALUE;
        int last;
        long count;

        void add(int value) {
            least = Math.min(least, value);
            last = value;
            count++;
        }

        void addAll(Extremes later) {
            least = Math.min(least, later.least);
            last = later.count > 0 ? later.last : last;
            count += later.count;
        }
    }

    static final Suit[] SUITS = Suit.values();
    static final int N = 30_011;

    static int mix(int x) {
        return (x * 0x9E3779B1 >>> 11) % 1009;
    }

    static Stream<Integer> numbers() {
        return IntStream.range(0, N).parallel().boxed();
    }

    static void show(String name, Map<?, ?> map) {
        Check.exact(name, map.size() + " " + new TreeMap<>(map).toString().hashCode());
    }

    static void tables() {
        show("count", numbers().collect(groupingBy(i -> mix(i), counting())));
        show("sum", numbers().collect(groupingBy(i -> (long) mix(i) << 33, summingInt(i -> i * 77_777))));
        show("mean", numbers().filter(i -> i % 3 > 0).collect(groupingBy(i -> (char) mix(i), averagingInt(i -> i))));
        show("halves", numbers().collect(groupingBy(i -> mix(i) % 5 - 2.0, summingDouble(i -> i / 2.0))));
        show("enums", numbers().collect(groupingBy(i -> SUITS[mix(i) & 3], summingLong(i -> i))));
        show("all distinct", numbers().collect(groupingBy(i -> i * 31, counting())));
        show("last", numbers().collect(toMap(i -> mix(i), i -> i / 4.0, (earlier, later) -> later)));
        Check.exact("in order", numbers().collect(groupingBy(i -> mix(i) % 23, LinkedHashMap::new, counting())));
    }

    public static void main(String[] args) {
        tables();
        show("records", numbers().collect(groupingBy(i -> new Cell(mix(i) % 7, i % 3), counting())));
        show("statistics", numbers().collect(groupingBy(i -> mix(i) % 4, summarizingInt(i -> i))));
        show("partition", numbers().collect(partitioningBy(i -> mix(i) < 100, counting())));
        show("unique", IntStream.range(0, 500).parallel().boxed().collect(toMap(i -> i * i, i -> mix(i))));
        Check.exact("histogram", IntStream.range(0, N).parallel().collect(() -> new long[1009],
                (bins, i) -> bins[mix(i)] += i, (bins, later) -> {
                    for (int bin = 0; bin < bins.length; bin++) {
                        bins[bin] += later[bin];
                    }
                }));
        Extremes all = IntStream.range(0, N).parallel().map(i -> mix(i) + i)
                .collect(Extremes::new, Extremes::add, Extremes::addAll);
        Check.exact("object", all.least + " " + all.last + " " + all.count);
    }
}
