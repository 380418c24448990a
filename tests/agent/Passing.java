import java.util.stream.IntStream;

/** Launches one site for each argument. At "odd" it is declined, at "text" every item goes back, at "plain" neither. */
public final class Passing {
    public static void main(String[] args) {
        for (String kind : args) {
            int[] formats = {kind.equals("text") ? 1 : 0};
            int spare = kind.equals("odd") ? 1 : 0;
            try {
                IntStream.range(0, 100).parallel().mapToObj(i -> formats[0] > 0 ? System.getenv("PATH") : null)
                        .toArray(length -> new String[length + spare]);
            } catch (IllegalStateException | IllegalArgumentException e) {
                Expect.that(spare > 0, e.toString());
            }
        }
    }
}
