import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.BaseStream;

/**
 * One run of a respelt loop nest on fresh data. It prints one line, which no legal schedule can change.
 *
 * <p>If the stream throws, the items are run again one by one on equal data. That shows which cells each of them
 * changes, and so which states a stream may leave: each item has either not started, or run to its end or its exception.
 */
final class Spelling {
    interface Launch {
        Object over(int from, int to);
    }

    private static final boolean SEQUENTIAL = Boolean.getBoolean("fuzz.sequential");
    private static final int NOBODY = -1;

    static {
        // An item that reaches a class whose initialiser has not run is rightly handed back.
        Math.floorMod(Long.signum(Integer.signum(1)), 2);
    }

    private final Class<?> type;
    private final Nest values;
    private final Random random;
    private boolean parallel;
    private int items;
    private Object output;
    private Object[] inputs;
    private Launch launch;

    private Spelling(int seed, Class<?> type, Consumer<Spelling> setUp) {
        this.type = type;
        values = new Nest(seed, type, 0, 0);
        random = new Random(seed);
        setUp.accept(this);
    }

    /** `setUp` makes the data, and ends by calling `stream`. */
    static void play(int seed, Class<?> type, Consumer<Spelling> setUp) {
        if (SEQUENTIAL && new Spelling(seed, type, setUp).hashAfter(false) != new Spelling(seed, type, setUp).hashAfter(true)) {
            System.out.println("UNEXPECTED race: the order of the items matters");
        }
        Spelling run = new Spelling(seed, type, setUp);
        run.parallel = !SEQUENTIAL;
        String outcome;
        try {
            outcome = "returned " + hex(run.launch.over(0, run.items)) + " output=" + hex(run.output);
        } catch (RuntimeException e) {
            ForkJoinPool.commonPool().awaitQuiescence(1, TimeUnit.HOURS);
            outcome = "threw as an item does" + new Spelling(seed, type, setUp).objection(cells(run.output), e);
        }
        System.out.println(outcome + " inputs=" + hex(run.inputs));
    }

    Object flat(int length) {
        return values.values(length);
    }

    Object jagged(int rows, int columns) {
        Object[] grid = (Object[]) Array.newInstance(type, rows, 0);
        Object all = flat(rows * columns);
        for (int i = 0; i < rows; i++) System.arraycopy(all, i * columns, grid[i] = Array.newInstance(type, columns), 0, columns);
        return grid;
    }

    /** The bounds of `shares` uneven shares of [0, extent), some of which may be empty. */
    int[] cuts(int shares, int extent) {
        int[] cuts = random.ints(shares + 1, 0, extent + 1).sorted().toArray();
        cuts[0] = 0;
        cuts[shares] = extent;
        return cuts;
    }

    /** An index into a non-empty array, which is often its last. */
    int within(Object array) {
        int length = Array.getLength(array);
        return random.nextInt(3) == 0 ? length - 1 : random.nextInt(length);
    }

    <S extends BaseStream<?, S>> S mode(S stream) {
        return parallel ? stream.parallel() : stream;
    }

    void stream(int items, Object output, Object[] inputs, Launch launch) {
        this.items = items;
        this.output = output;
        this.inputs = inputs;
        this.launch = launch;
    }

    /** Returns what the item threw, if anything. */
    private RuntimeException runAlone(int item) {
        try {
            launch.over(item, item + 1);
            return null;
        } catch (RuntimeException e) {
            return e;
        }
    }

    private long hashAfter(boolean backwards) {
        for (int i = 0; i < items; i++) runAlone(backwards ? items - 1 - i : i);
        return new Digest().add(output).take();
    }

    /** Why no stream could have thrown this and left these cells, or nothing if one could. */
    private String objection(long[] left, RuntimeException thrown) {
        long[] untouched = cells(output), done = untouched;
        int[] owners = new int[done.length];
        Arrays.fill(owners, NOBODY);
        List<Integer> throwers = new ArrayList<>();
        for (int item = 0; item < items; item++) {
            if (matches(runAlone(item), thrown)) throwers.add(item);
            long[] before = done;
            done = cells(output);
            for (int cell = 0; cell < done.length; cell++) {
                if (done[cell] == before[cell]) continue;
                if (owners[cell] != NOBODY) return " UNEXPECTED race on cell " + cell;
                owners[cell] = item;
            }
        }
        boolean[] started = new boolean[items], unfinished = new boolean[items];
        for (int cell = 0; cell < done.length; cell++) {
            int owner = owners[cell];
            if (left[cell] != untouched[cell] && left[cell] != done[cell]) return " UNEXPECTED value in cell " + cell;
            if (owner == NOBODY) continue;
            (left[cell] == done[cell] ? started : unfinished)[owner] = true;
            if (started[owner] && unfinished[owner]) return " UNEXPECTED half of item " + owner;
        }
        return throwers.stream().anyMatch(item -> !unfinished[item]) ? "" : " UNEXPECTED, from no item that ran: " + thrown;
    }

    /** The pool wraps an exception from another thread, and the JVM drops the message of one that is thrown often. */
    private static boolean matches(Throwable expected, Throwable thrown) {
        while (thrown.getCause() != null) thrown = thrown.getCause();
        if (expected == null || expected.getClass() != thrown.getClass()) return false;
        return expected.getMessage() == null || thrown.getMessage() == null || expected.getMessage().equals(thrown.getMessage());
    }

    /** The bits of an array's elements, row after row. */
    private static long[] cells(Object array) {
        long[] cells = new long[count(array)];
        copy(array, cells, 0);
        return cells;
    }

    private static int count(Object array) {
        if (!(array instanceof Object[] rows)) return array == null ? 0 : Array.getLength(array);
        int count = 0;
        for (Object row : rows) count += count(row);
        return count;
    }

    private static int copy(Object from, long[] cells, int at) {
        if (from instanceof Object[] rows) for (Object row : rows) at = copy(row, cells, at);
        else if (from instanceof int[] array) for (int x : array) cells[at++] = x;
        else if (from instanceof long[] array) for (long x : array) cells[at++] = x;
        else if (from instanceof float[] array) for (float x : array) cells[at++] = Float.floatToIntBits(x);
        else if (from instanceof double[] array) for (double x : array) cells[at++] = Double.doubleToLongBits(x);
        return at;
    }

    private static String hex(Object value) {
        return Integer.toHexString((int) new Digest().add(value).take());
    }
}
