import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Kills this JVM's own LLVM helper, "idle" or "busy", around the first of a site's two launches. */
public final class KilledHelper {
    public static void main(String[] args) throws IOException, InterruptedException {
        Squares.fill(new int[1000]);
        List<ProcessHandle> children = ProcessHandle.current().children().toList();
        Expect.that(children.size() == 1, "the JVM's children are " + children);
        ProcessHandle helper = children.get(0);
        if (args[0].equals("idle")) {
            helper.destroyForcibly();
            awaitState(helper, 'Z');
        } else {
            awaitState(helper, 'S');
            Expect.inBackground(() -> {
                // It sleeps until it gets a module, and this site's module then keeps it busy for long.
                awaitState(helper, 'R');
                helper.destroyForcibly();
            });
        }
        launch(1);
        launch(2);
    }

    private static void awaitState(ProcessHandle process, char state) throws IOException, InterruptedException {
        Path stat = Path.of("/proc", Long.toString(process.pid()), "stat");
        while (!Files.readString(stat).contains(") " + state + " ")) {
            Thread.sleep(1);
        }
    }

    private static void launch(int round) {
        double[] out = new double[1000];
        IntStream.range(0, out.length).parallel().forEach(i -> out[i] = wave(wave(wave(i + round))));
        for (int i = 0; i < out.length; i++) {
            Expect.that(Math.abs(out[i] - wave(wave(wave(i + round)))) < 1e-9, "wrong result");
        }
    }

    private static double wave(double x) {
        return Math.pow(2 + Math.sin(x), Math.cos(x)) + Math.log(2 + Math.tanh(x)) + Math.atan(Math.exp(-x));
    }
}
