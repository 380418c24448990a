import java.util.Arrays;
import java.util.stream.IntStream;

/** One stream, which takes a core of the JVM some twenty seconds. */
public class LongFirstStream {
    public static void runsEachItemOnce() {
        int[] runs = new int[4_000_000];
        IntStream.range(0, runs.length).parallel().forEach(i -> runs[i] += Variants.churn(i, 4000) == 0x12345679 + i % 2 ? -1 : 1);
        Variants.expect(Arrays.stream(runs).allMatch(count -> Math.abs(count) == 1), "an item ran twice, or never");
    }
}
