import java.util.Arrays;
import java.util.stream.IntStream;

/** Streams whose placement a test reads from the report. The first argument picks them. */
public final class Placed {
    public static void main(String[] args) {
        switch (args[0]) {
            case "orbits" -> orbits();
            case "longItems" -> longItems();
            case "oddLaunch" -> oddLaunch();
            default -> stages();
        }
    }

    private static float orbit(int seed) {
        float x = (seed + 1) * 1e-7f;
        for (int step = 0; step < 200; step++) {
            x = 3.9f * x * (1 - x);
        }
        return x;
    }

    private static void orbits() {
        float[] out = new float[400_000];
        for (int launch = 0; launch < 20; launch++) {
            IntStream.range(0, out.length).parallel().forEach(i -> out[i] = orbit(i));
        }
        Expect.that(out[77] == orbit(77), "wrong result");
    }

    /** A few long items, whose updates a kernel must make atomic, since it cannot tell that they are apart. */
    private static void longItems() {
        int[] starts = IntStream.range(0, 8).map(i -> 4096 * i).toArray();
        float[] sums = new float[4096 * starts.length];
        int launches = 20;
        int rounds = 30_000;
        for (int launch = 0; launch < launches; launch++) {
            IntStream.range(0, starts.length).parallel().forEach(item -> {
                for (int round = 0, start = starts[item]; round < rounds; round++) {
                    for (int i = start; i < start + 4096; i++) {
                        sums[i] += 1;
                    }
                }
            });
        }
        for (float sum : sums) {
            Expect.that(sum == launches * rounds, "an abandoned trial had an effect");
        }
    }

    private static int middle(int[] data, int from, int length) {
        int[] copy = Arrays.copyOfRange(data, from, from + length);
        copy[length / 2] += copy[data[from] % length];
        return copy[length / 2];
    }

    /** Between launches of many small items comes one whose arrays are too long for a kernel. */
    private static void oddLaunch() {
        int[] data = new int[6 << 20];
        Arrays.fill(data, 1);
        for (int length : new int[] {64, data.length / 2, 64, 64}) {
            int[] out = new int[data.length / length];
            IntStream.range(0, out.length).parallel().forEach(i -> {
                data[i * length + 1] = 1;
                out[i] = middle(data, i * length, length);
            });
            Expect.that(out[1] == 2, "wrong result");
        }
    }

    private static void stages() {
        int found = IntStream.range(0, 1000).parallel().filter(i -> i % 7 == 6).flatMap(i -> IntStream.of(i + 15))
                .findFirst().getAsInt();
        int listed = IntStream.range(0, 1000).parallel().map(i -> i * i).boxed().toList().size();
        Expect.that(found == 21 && listed == 1000, "wrong result");
    }
}
