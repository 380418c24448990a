// Objects, boxes and rows that items make and the program keeps.
// offload: required
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class ObjectResults {
    record Point(int id, double weight) {
        Point plus(Point other) {
            return new Point(id + other.id, weight + other.weight);
        }
    }

    record Track(Point start, int[] steps, String kind) {}

    static final class Holder {
        Point best;
        Double score;
    }

    static IntStream items() {
        return IntStream.range(0, 1003).parallel();
    }

    static Point point(int i) {
        return new Point(i, i * 37 % 101);
    }

    static void made() {
        Check.exact("toList", items().mapToObj(ObjectResults::point).toList().toArray());
        Check.exact("collect", items().mapToObj(i -> point(-i)).collect(Collectors.toList()).toArray());
        Check.exact("typedArray", items().filter(i -> i % 3 > 0).mapToObj(i -> point(i)).toArray(Point[]::new));
        Check.exact("rows", items().mapToObj(i -> {
            double[] row = new double[i % 40];
            Arrays.setAll(row, k -> k * 0.5 + i);
            return row;
        }).toArray(double[][]::new));
        List<Track> tracks = items().mapToObj(i -> new Track(point(i), new int[] {i, -i}, i < 9 ? "a" : "b")).toList();
        Check.exact("nested", tracks.stream().map(t -> t.start() + t.kind() + t.steps()[1]).toArray());
        Check.exact("lists", items().mapToObj(i -> {
            List<Integer> divisors = new ArrayList<>();
            for (int k = 1; k <= i; k++) {
                if (i % k == 0) {
                    divisors.add(k);
                }
            }
            return divisors;
        }).toArray());
        int[][][] grids = new int[1003][][];
        items().forEach(i -> {
            grids[i] = new int[2][i % 5 + 1];
            grids[i][1][0] = i;
        });
        Check.exact("grids", grids);
        Holder[] holders = Stream.generate(Holder::new).limit(1003).toArray(Holder[]::new);
        items().forEach(i -> {
            holders[i].best = point(i);
            holders[i].score = i / 4.0;
        });
        Check.exact("fields", Arrays.stream(holders).map(holder -> holder.best + " " + holder.score).toArray());
    }

    static void boxes() {
        List<Integer> boxed = items().map(i -> i - 500).boxed().toList();
        Check.exact("boxed", boxed.toArray());
        Check.exact("cached", boxed.get(505) == Integer.valueOf(5));
        List<Double> values = items().mapToObj(i -> i * 0.25).collect(Collectors.toList());
        Check.exact("unboxed", values.parallelStream().mapToDouble(Double::doubleValue).sum());
        Check.exact("boxedSum", values.parallelStream().map(x -> x * 2).reduce(0.0, Double::sum));
        Check.exact("boxedMax", boxed.parallelStream().max(Integer::compare));
        Check.exact("naturalMin", values.parallelStream().min(Comparator.naturalOrder()));
        Check.exact("booleans", boxed.parallelStream().map(x -> x % 3 == 0).toArray());
        Check.exact("boxEquals", boxed.parallelStream().filter(x -> x.equals(x % 7)).count());
    }

    static void reduced() {
        List<Point> points = IntStream.range(0, 1003).mapToObj(ObjectResults::point).toList();
        Check.exact("identity", points.parallelStream().reduce(new Point(0, 0), Point::plus));
        Point none = new Point(0, 0);
        Check.exact("sameIdentity", none == points.parallelStream().filter(p -> p.id() < 0).reduce(none, Point::plus));
        List<Point> mixed = items().mapToObj(i -> i % 3 == 0 ? points.get(i) : i % 3 == 1 ? point(i) : none).toList();
        Check.exact("keptIdentity", IntStream.range(0, 1003)
                .map(i -> mixed.get(i) == points.get(i) ? 1 : mixed.get(i) == none ? 2 : 3).toArray());
        Check.exact("mixed", mixed.toArray());
        Check.exact("optional", items().mapToObj(ObjectResults::point).reduce(Point::plus));
        Check.exact("combiner", points.parallelStream().reduce(0L, (sum, p) -> sum + p.id(), Long::sum));
        Point heaviest = points.parallelStream().max(Comparator.comparingDouble(Point::weight)).orElseThrow();
        Check.exact("max", heaviest + " " + (heaviest == points.get(heaviest.id())));
        Check.exact("min", points.parallelStream()
                .min(Comparator.comparing(Point::weight).thenComparing(Comparator.comparingInt(Point::id).reversed())));
        Check.exact("madeMin", items().mapToObj(i -> point(i + 1)).min(Comparator.comparingDouble(Point::weight)));
        Check.exact("findFirst", points.parallelStream().filter(p -> p.weight() > 99).findFirst());
        Check.exact("summing", points.parallelStream().collect(Collectors.summingInt(Point::id)));
        Check.exact("grouping", points.parallelStream().map(p -> p.id() % 5)
                .collect(Collectors.groupingBy(x -> x, Collectors.counting())));
    }

    static void sources() {
        List<Point> points = new ArrayList<>(IntStream.range(0, 1003).mapToObj(ObjectResults::point).toList());
        Check.exact("subList", points.subList(7, 900).parallelStream().mapToInt(Point::id).toArray());
        Check.exact("listOf", List.of(3, 1, 4, 1, 5).parallelStream().mapToInt(x -> x * x).toArray());
        Check.exact("listOfTwo", List.of(3, 1).parallelStream().mapToInt(x -> x * x).toArray());
        Check.exact("listOfOne", List.of(3).parallelStream().mapToInt(x -> x * x).toArray());
        Check.exact("immutablePart", List.copyOf(points).subList(5, 50).parallelStream().mapToInt(Point::id).sum());
        Check.exact("asList", Arrays.asList("a", "bc", "def").parallelStream().mapToInt(String::length).toArray());
        Check.exact("streamOf", Stream.of(1.5, 2.5).parallel().map(x -> x * 2).toArray());
        Check.exact("streamOfOne", Stream.of(1.5).parallel().map(x -> x * 2).toArray());
        Check.exact("intsOf", IntStream.of(4, 5, 6).parallel().map(x -> x * x).sum());
        Check.exact("intsOfOne", IntStream.of(4).parallel().map(x -> x * x).sum());
        int[] seen = new int[1003];
        Check.exact("peek", items().peek(i -> seen[i] = i + 1).filter(i -> i % 2 == 0).sum());
        Check.exact("peeked", seen);
    }

    public static void main(String[] args) {
        made();
        boxes();
        reduced();
        sources();
    }
}
