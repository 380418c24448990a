import java.util.function.Supplier;

/** Times work that returns its result. */
final class Repeated<T> {
    private T result;

    private Repeated() {}

    /** Times {@code work} as {@link Check#time} does, and returns its last result. */
    static <T> T time(Runnable reset, Supplier<T> work) {
        Repeated<T> last = new Repeated<>();
        Check.time(reset, () -> last.result = work.get());
        return last.result;
    }

    static <T> T time(Supplier<T> work) {
        return time(() -> {}, work);
    }
}
