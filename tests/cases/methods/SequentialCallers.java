// Calls from several threads at once, from a static initializer, through an interface, and of a class in two loaders.
// offload: optional
// methods: SequentialCallers::fill,SequentialCallers.Table::squares,SequentialCallers.Scaler::scale,SequentialCallers.Twin::get
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.Supplier;

public class SequentialCallers {
    static final class Table {
        static int offset = 3;
        static final long[] SQUARES = squares(500);

        static long[] squares(int n) {
            long[] squares = new long[n];
            for (int i = 0; i < n; i++) squares[i] = (long) i * i + offset;
            return squares;
        }
    }

    interface Scaler {
        int factor();

        default void scale(char[] text) {
            for (int i = 0; i < text.length; i++) text[i] *= (char) factor();
        }
    }

    public static final class Twin implements Supplier<int[]> {
        static int calls;

        @Override
        public int[] get() {
            int[] values = new int[300];
            calls++;
            for (int i = 0; i < values.length; i++) values[i] = i * calls;
            return values;
        }
    }

    /** Threads own neighbouring parts of one array. */
    static void fill(byte[] shared, int from, int to, int round) {
        for (int i = from; i < to; i++) shared[i] += (byte) (i ^ round);
    }

    public static void main(String[] args) throws Exception {
        Check.exact("duringInitialization", Table.SQUARES);
        Check.exact("afterIt", Table.squares(70));
        char[] text = "offload".repeat(50).toCharArray();
        for (Scaler scaler : new Scaler[] {() -> 3, () -> -7}) scaler.scale(text);
        Check.exact("text", text);
        byte[] shared = new byte[4 * 1001];
        Thread[] threads = new Thread[4];
        for (int t = 0; t < threads.length; t++) {
            int from = t * 1001;
            threads[t] = new Thread(() -> {
                for (int round = 0; round < 200; round++) fill(shared, from, from + 1001, round);
            });
            threads[t].start();
        }
        for (Thread thread : threads) thread.join();
        Check.exact("shared", shared);
        URL[] path = {SequentialCallers.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int copy = 0; copy < 3; copy++) {
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                Supplier<?> twin = (Supplier<?>) loader.loadClass("SequentialCallers$Twin").getConstructor().newInstance();
                Check.exact("twin", new Object[] {twin.get(), twin.get()});
            }
            System.gc();
        }
    }
}
