import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import java.util.stream.BaseStream;
import java.util.stream.IntStream;

/** One run of a program's stream on fresh data. It prints one line, which no legal schedule can change. */
final class Round extends Inputs {
    interface Program {
        void run(Round t);
    }

    interface Launch {
        Object over(int from, int to);
    }

    /** Item i owns `count` elements, `stride` apart, from start(i). Rows of a non-zero `width` are one array. */
    private record Output(Object array, IntUnaryOperator start, int count, int stride, int width) {
        int length() {
            return Array.getLength(array) * Math.max(width, 1);
        }

        Object get(int at) {
            return width == 0 ? Array.get(array, at) : Array.get(Array.get(array, at / width), at % width);
        }
    }

    private static final boolean SEQUENTIAL = Boolean.getBoolean("fuzz.sequential");

    static {
        // An item that reaches a class whose initialiser has not run is rightly handed back.
        initialise(Box.class, Point.class, Color.class, Circle.class, Triangle.class, Frame.class, Text.class,
            Math.class, StrictMath.class, Byte.class, Short.class, Character.class, Integer.class, Long.class);
        List.of((byte) 1, (short) 1, 'a', 1, 1L, 1f, 1d, true);
        IntStream.range(0, 2).map(k -> k).filter(k -> k > 0).max();
        IntStream.range(0, 2).filter(k -> k > 0).count();
        IntStream.range(0, 2).sum();
    }

    final int w;
    final boolean parallel;
    private final int first;
    private final Round expected;
    private final boolean itemByItem;
    private final Map<String, Object> watched = new LinkedHashMap<>();
    private final List<Object> inputs = new ArrayList<>();
    private final List<Output> outputs = new ArrayList<>();
    private long[] untouched, done;

    private Round(int seed, int first, int n, int w, int bad, boolean itemByItem, Round expected) {
        super(seed, n, bad);
        this.first = first;
        this.w = w;
        this.itemByItem = itemByItem;
        this.expected = expected;
        parallel = !SEQUENTIAL && !itemByItem;
    }

    /** Runs the items from `first` up to n. Only item `bad` may throw. */
    static void play(Program program, int seed, int first, int n, int w, int bad) {
        initialise(program.getClass().getNestMembers());
        Round expected = null;
        if (bad >= 0) program.run(expected = new Round(seed, first, n, w, bad, true, null));
        program.run(new Round(seed, first, n, w, bad, false, expected));
    }

    private static void initialise(Class<?>... classes) {
        try {
            for (Class<?> c : classes) Class.forName(c.getName(), true, c.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }

    <S extends BaseStream<?, S>> S mode(S stream) {
        return parallel ? stream.parallel() : stream;
    }

    /** No kernel can take a lock. */
    static synchronized int onJvm(int value) {
        return value + 1;
    }

    static synchronized long onJvm(long value) {
        return value + 1;
    }

    static synchronized double onJvm(double value) {
        return value + 1;
    }

    /** Repeats the values until they are worth offloading, and gives their running sums. */
    int[] scanned(int[] values) {
        int[] sums = new int[values.length == 0 || itemByItem ? 0 : 17_000 + values.length];
        for (int i = 0; i < sums.length; i++) sums[i] = values[i % values.length];
        if (parallel) java.util.Arrays.parallelPrefix(sums, Integer::sum);
        else for (int i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
        return sums;
    }

    /** Avoids a view where it can, since programs stream whole lists. */
    <T> List<T> slice(List<T> list, int from, int to) {
        return to - from == list.size() ? list : list.subList(from, to);
    }

    void input(String name, Object value) {
        watched.put(name, value);
        inputs.add(value);
    }

    void output(String name, Object array, int base, int step, int count, int stride) {
        output(name, new Output(array, i -> base + i * step, count, stride, 0));
    }

    void scattered(String name, Object array, int[] order) {
        output(name, new Output(array, i -> order[i], 1, 1, 0));
    }

    void grid(String name, Object rows, int width) {
        output(name, new Output(rows, i -> i, 1, 1, width));
    }

    private void output(String name, Output output) {
        watched.put(name, output.array);
        outputs.add(output);
    }

    void launch(Launch launch) {
        if (itemByItem) {
            rehearse(launch);
            return;
        }
        Object result;
        try {
            result = launch.over(first, n);
        } catch (RuntimeException e) {
            ForkJoinPool.commonPool().awaitQuiescence(1, TimeUnit.HOURS);
            System.out.println("threw " + e.getClass().getName() + (expected == null ? " UNEXPECTED" : damage()));
            return;
        }
        watched.put("result", result);
        StringBuilder line = new StringBuilder("returned");
        Digest digest = new Digest();
        watched.forEach((name, value) -> line.append(" " + name + "=" + hex(digest.add(value).take())));
        System.out.println(line);
    }

    /** Learns what each item's locations hold before and after it has run. */
    private void rehearse(Launch launch) {
        untouched = itemHashes();
        for (int position = first; position < n; position++) {
            try {
                launch.over(position, position + 1);
            } catch (RuntimeException e) {
                // What the faulting item has done so far stands.
            }
        }
        done = itemHashes();
    }

    private String damage() {
        long[] hashes = itemHashes();
        String summary = " item=" + hex(hashes[bad]) + " unowned=" + hex(unownedHash());
        for (int i = 0; i < n; i++) {
            boolean legal = hashes[i] == expected.done[i] || i != bad && hashes[i] == expected.untouched[i];
            if (!legal) return summary + " UNEXPECTED state of item " + i;
        }
        return summary;
    }

    private long[] itemHashes() {
        long[] hashes = new long[n];
        for (int i = 0; i < n; i++) {
            Digest digest = new Digest();
            for (Output output : outputs) {
                for (int k = 0; k < output.count; k++) {
                    int at = output.start.applyAsInt(i) + k * output.stride;
                    if (at < output.length()) digest.add(output.get(at));
                }
            }
            hashes[i] = digest.take();
        }
        return hashes;
    }

    private long unownedHash() {
        Digest digest = new Digest().add(inputs);
        for (Output output : outputs) {
            BitSet owned = new BitSet();
            for (int i = 0; i < n; i++) {
                for (int k = 0; k < output.count; k++) owned.set(output.start.applyAsInt(i) + k * output.stride);
            }
            for (int at = owned.nextClearBit(0); at < output.length(); at = owned.nextClearBit(at + 1)) {
                digest.add(output.get(at));
            }
        }
        return digest.take();
    }

    private static String hex(long hash) {
        return Integer.toHexString((int) hash);
    }
}
