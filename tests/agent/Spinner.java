import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/** Items spin until another thread sets a flag, which it does well after the given log shows a kernel. */
public final class Spinner {
    public static void main(String[] args) {
        AtomicBoolean go = new AtomicBoolean();
        Expect.inBackground(() -> {
            while (!Expect.logHas(args[0], "Spinner.java")) {
                Thread.sleep(10);
            }
            Thread.sleep(300);
            go.set(true);
        });
        int[] runs = new int[64];
        IntStream.range(0, runs.length).parallel().forEach(i -> {
            while (!go.get()) {
                continue;
            }
            runs[i]++;
        });
        Expect.that(go.get(), "the stream ended before the flag was set");
        for (int count : runs) {
            Expect.that(count == 1, "an item ran " + count + " times");
        }
    }
}
