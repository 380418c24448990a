import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Runs a lambda and a method reference through one function, as libraries do, and then a stream of its own. */
public final class Shared {
    private static final int[] VALUES = new int[1000];

    private static final class Library {
        static void loop(IntConsumer body) {
            IntStream.range(0, VALUES.length).parallel().forEach(body);
        }
    }

    public static void main(String[] args) {
        count();
        Library.loop(Shared::square);
        IntStream.range(0, VALUES.length).parallel().forEach(Shared::square);
    }

    private static void count() {
        Library.loop(i -> VALUES[i] = i);
    }

    private static void square(int i) {
        VALUES[i] = i * i;
    }
}
