import java.util.stream.IntStream;

/** A stream whose every item calls a native method. */
public final class Declined {
    public static void main(String[] args) {
        long[] stamps = new long[1000];
        IntStream.range(0, stamps.length).parallel().forEach(i -> stamps[i] = stamp());
        for (long stamp : stamps) {
            Expect.that(stamp != 0, "an item did not run");
        }
    }

    private static long stamp() {
        return System.nanoTime() | 1;
    }
}
