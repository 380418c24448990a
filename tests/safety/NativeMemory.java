import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Programs for which a device wants far more memory than the JVM does. The suite watches how much the process holds. */
public class NativeMemory {
    static double lookUp(float[] table) {
        return IntStream.range(0, 20_000).parallel()
                .mapToDouble(i -> table[Math.floorMod(Variants.churn(i, 1500), table.length)]).sum();
    }

    static float[] table(int megabytes) {
        float[] table = new float[megabytes << 18];
        Arrays.fill(table, 1);
        return table;
    }

    public static void manyThreadsReadOneTable() throws Exception {
        float[] table = table(300);
        try (var readers = new Variants.Repeating(16, () -> Variants.expectEqual(lookUp(table), 20_000.0))) {
            Thread.sleep(3000);
        }
    }

    static long paths(int seed, int n) {
        long[] ways = new long[n];
        ways[0] = seed;
        for (int k = 1; k < n; k++) ways[k] = ways[k - 1] * 31 + ways[k / 2];
        return ways[n - 1];
    }

    public static void eachItemMakesALargeArray() {
        int n = Integer.getInteger("length", 2_000_000);
        for (int round = 0; round < 2; round++) Check.exact("paths", IntStream.range(0, 128).parallel().mapToLong(i -> paths(i, n)).sum());
    }

    record Node(double[] centre, List<Node> below) {}

    record Visit(Node node, double distance) implements Comparable<Visit> {
        @Override
        public int compareTo(Visit other) {
            return Double.compare(distance, other.distance);
        }
    }

    static Node grow(Random random, int depth) {
        List<Node> below = new ArrayList<>();
        for (int i = 0; depth > 0 && i < 22; i++) below.add(grow(random, depth - 1));
        return new Node(random.doubles(16).toArray(), below);
    }

    static double nearest(Node root, double[] query) {
        List<Visit> frontier = new ArrayList<>(List.of(new Visit(root, 0))), leaves = new ArrayList<>();
        double best = 1e9;
        while (!frontier.isEmpty()) {
            List<Visit> next = new ArrayList<>();
            for (Visit visit : frontier) {
                for (Node child : visit.node.below) {
                    double sum = 0;
                    for (int k = 0; k < query.length; k++) sum += (query[k] - child.centre[k]) * (query[k] - child.centre[k]);
                    best = Math.min(best, sum);
                    (child.below.isEmpty() ? leaves : next).add(new Visit(child, sum));
                }
            }
            frontier = next;
        }
        List<Visit> close = new ArrayList<>();
        for (Visit leaf : leaves) if (leaf.distance < best * 1.15) close.add(leaf);
        Visit[] ranked = close.toArray(new Visit[0]);
        Arrays.sort(ranked);
        return ranked.length == 0 ? -1 : ranked[ranked.length / 2].distance;
    }

    public static void eachItemGrowsListsOfObjects() {
        Random random = new Random(5);
        Node root = grow(random, 3);
        double[][] queries = Stream.generate(() -> random.doubles(16).toArray()).limit(1000).toArray(double[][]::new);
        for (int round = 0; round < 5; round++) Check.exact("nearest", Arrays.stream(queries).parallel().mapToDouble(query -> nearest(root, query)).toArray());
    }

    public static void aFlatMapExpandsAThousandfold() {
        for (int round = 0; round < 4; round++) {
            Check.exact("length", IntStream.range(0, 10_000).parallel()
                    .flatMap(i -> IntStream.range(0, 1000).map(k -> i ^ k)).toArray().length);
        }
    }

    public static void everyKeyIsDistinct() {
        for (int round = 0; round < 4; round++) {
            Check.exact("keys", IntStream.range(0, 600_000).parallel().boxed()
                    .collect(Collectors.groupingBy(i -> i * 31, Collectors.counting())).size());
        }
    }

    /** The heap must be touched at start-up, so that it does not count as growth. The guard makes `cpu` work on copies. */
    public static void idleMemoryIsReturned() throws Exception {
        float[] table = table(100);
        int[] picks = {0};
        long before = 0;
        for (int length : new int[] {1000, table.length, table.length}) {
            IntStream.range(0, length).parallel().forEach(i -> table[i] += picks[picks[(int) table[i]++ >> 8]]);
            if (before == 0) before = Variants.status("RssAnon");
        }
        for (int wait = 0; wait < 100 && Variants.status("RssAnon") > before + 40_000; wait++) Thread.sleep(100);
        long kept = Variants.status("RssAnon") - before;
        Variants.expect(kept <= 40_000, kept + " KB are still held");
    }
}
