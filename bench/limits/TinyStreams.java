import java.util.stream.IntStream;

/**
 * So many streams of one element that a repetition's milliseconds are a stream's nanoseconds. None without arguments.
 */
public final class TinyStreams {
    private TinyStreams() {}

    public static void main(String[] args) {
        int[] count = new int[1];
        Check.time(() -> {
            for (int stream = 0; stream < 1_000_000 * args.length; stream++) {
                IntStream.range(0, 1).parallel().forEach(i -> count[i]++);
            }
        });
    }
}
