import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;

import java.util.Arrays;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** Times sorts, scans, groupings and stateful stages: {@code Pipelines MILLIONS NAME...}. */
public class Pipelines {
    private static final int REPETITIONS = Integer.getInteger("reps", 8);
    private static final int KEYS = 10_000;

    private static void time(String name, Runnable reset, LongSupplier work) {
        double[] ms = new double[REPETITIONS];
        long result = 0;
        for (int i = 0; i < ms.length; i++) {
            reset.run();
            long start = System.nanoTime();
            result = work.getAsLong();
            ms[i] = (System.nanoTime() - start) / 1e6;
        }
        Arrays.sort(ms, ms.length / 2, ms.length);
        System.out.println(name + " " + ms[ms.length * 3 / 4] + " " + result);
    }

    private static boolean isPrime(int candidate) {
        for (int divisor = 2; divisor * divisor <= candidate; divisor++) {
            if (candidate % divisor == 0) {
                return false;
            }
        }
        return true;
    }

    private static void timeArrays(String name, int[] data) {
        int n = data.length;
        int[] ints = new int[name.equals("sortDoubles") ? 0 : n];
        double[] doubles = new double[n - ints.length];
        time(name, () -> {
            System.arraycopy(data, 0, ints, 0, ints.length);
            Arrays.setAll(doubles, i -> data[i] / 3.0);
        }, () -> {
            switch (name) {
                case "sortInts" -> Arrays.parallelSort(ints);
                case "sortDoubles" -> Arrays.parallelSort(doubles);
                default -> Arrays.parallelPrefix(ints, Integer::sum);
            }
            return ints.length > 0 ? ints[n / 3] : (long) doubles[n / 3];
        });
    }

    private static long run(String name, int[] data) {
        int n = data.length;
        return switch (name) {
            case "grouping" -> Arrays.stream(data).parallel().boxed()
                    .collect(groupingBy(x -> Math.floorMod(x, KEYS), summingLong(x -> x))).hashCode();
            case "distinct" -> Arrays.stream(data).parallel().map(x -> Math.floorMod(x, KEYS)).distinct().sum();
            case "histogram" -> Arrays.stream(data).parallel().collect(() -> new long[256],
                    (bins, x) -> bins[x & 255]++, (bins, later) -> Arrays.setAll(bins, i -> bins[i] + later[i]))[7];
            case "flatMap" -> IntStream.range(0, n / 100).parallel()
                    .flatMap(i -> IntStream.range(0, 100).map(k -> data[i] * k)).toArray().length;
            case "limit" -> IntStream.iterate(2, i -> i + 1).parallel().filter(i -> isPrime(i)).limit(n / 400).sum();
            case "random" -> new Random(1).ints(n / 4).parallel().mapToLong(x -> (long) x * x).sum();
            default -> throw new IllegalArgumentException("there is no work named " + name);
        };
    }

    public static void main(String[] args) {
        int[] data = new Random(1).ints(1_000_000L * Integer.parseInt(args[0])).toArray();
        for (String name : Arrays.copyOfRange(args, 1, args.length)) {
            if (name.startsWith("sort") || name.equals("prefix")) {
                timeArrays(name, data);
            } else {
                time(name, () -> {}, () -> run(name, data));
            }
        }
    }
}
