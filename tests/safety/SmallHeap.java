import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Streams that fit a heap of 96 MB only if nothing is kept for each element. An OutOfMemoryError must end the JVM. */
public class SmallHeap {
    public static void aCollectorThatOnlyCounts() {
        Map<Integer, Long> counts = IntStream.range(0, 40_000).parallel().mapToObj(i -> "x".repeat(5000 + i % 2))
                .collect(Collectors.groupingBy(String::length, Collectors.counting()));
        Variants.expectEqual(counts, Map.of(5000, 20_000L, 5001, 20_000L));
    }

    public static void aCollectorOfArraysThatAKernelCanMake() {
        Map<Integer, Long> counts = IntStream.range(0, 40_000).parallel().mapToObj(i -> new int[2000 + i % 2])
                .collect(Collectors.groupingBy(row -> row.length, Collectors.counting()));
        Variants.expectEqual(counts, Map.of(2000, 20_000L, 2001, 20_000L));
    }

    public static void aCollectorOfManyNumbers() {
        long[] sum = IntStream.range(0, 40_000_000).parallel().mapToLong(i -> i & 1).collect(() -> new long[1], (a, x) -> a[0] += x, (a, b) -> a[0] += b[0]);
        Variants.expectEqual(sum[0], 20_000_000L);
    }

    static int[] add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] += b[i];
        return a;
    }

    public static void aReductionOfLargeValues() {
        int[] sum = IntStream.range(0, 3000).parallel().mapToObj(i -> {
            int[] frame = new int[60_000];
            frame[i] = 1;
            return frame;
        }).reduce(SmallHeap::add).get();
        Variants.expectEqual(IntStream.of(sum).sum(), 3000);
    }

    public static void aComputedList() {
        for (int round = 0; round < 3; round++) {
            Variants.expectEqual(new JvmStreams.Rows(50_000, 2000).parallelStream().mapToLong(row -> row[0] & 1).sum(), 25_000L);
        }
    }

    public static void aLongString() {
        Variants.expectEqual("acgt".repeat(8_000_000).chars().parallel().filter(c -> c == 'g').count(), 8_000_000L);
    }

    /** The map takes three quarters of the heap, which leaves no room for a table of its objects. */
    public static void aFewLookUpsInALargeMap() {
        Map<Integer, Double> map = new HashMap<>();
        for (int i = 0; i < 900_000; i++) map.put(i, 1.0);
        for (int round = 0; round < 50; round++) {
            Variants.expectEqual(IntStream.range(round, round + 2000).parallel().mapToDouble(i -> map.get(i * 400)).sum(), 2000.0);
        }
    }

    record Cell(int value) {}

    public static void aStreamOfObjectsThatFillTheHeap() {
        Cell[] cells = new Cell[3_300_000];
        Arrays.setAll(cells, i -> new Cell(1));
        for (int round = 0; round < 3; round++) Variants.expectEqual(Stream.of(cells).parallel().mapToInt(Cell::value).sum(), cells.length);
    }
}
