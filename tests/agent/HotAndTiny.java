import java.io.IOException;
import java.util.stream.IntStream;

/** Launches a tiny site twice, and a hot one for the given seconds or until the given log shows it on cpu. */
public final class HotAndTiny {
    public static void main(String[] args) throws IOException {
        int[] few = new int[8];
        for (int launch = 0; launch < 2; launch++) {
            IntStream.range(0, few.length).parallel().forEach(i -> few[i] = i);
        }
        float[] many = new float[100_000];
        long deadline = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000;
        do {
            many[77] = 0;
            IntStream.range(0, many.length).parallel().forEach(i -> many[i] = orbit(i));
            Expect.that(many[77] == orbit(77), "wrong result");
        } while (System.nanoTime() < deadline && !(args.length > 1 && Expect.logHas(args[1], "items on cpu")));
    }

    private static float orbit(int seed) {
        float x = (seed + 1) * 1e-6f;
        for (int step = 0; step < 100; step++) {
            x = 3.9f * x * (1 - x);
        }
        return x;
    }
}
