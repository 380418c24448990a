import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** Repeats a heavy stream until the log that it is given has the text that it is given. */
public final class Hot {
    private Hot() {}

    public static void main(String[] args) throws IOException {
        int[] values = new int[1 << 14];
        while (!Files.readString(Path.of(args[0])).contains(args[1])) {
            IntStream.range(0, values.length).parallel().forEach(i -> {
                int x = i;
                for (int step = 0; step < 4000; step++) {
                    x = x * x + step ^ x >>> 7;
                }
                values[i] = x;
            });
        }
    }
}
