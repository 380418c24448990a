import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;

/** What a whole program prints, and the host code that all of them share. */
final class Trace {
    static final int[] ONE = {0};
    private static int seed, asides;
    private static volatile Object garbage;

    static void reset() {
        seed = asides = 0;
    }

    static int next() {
        seed = seed * 1664525 + 1013904223;
        return seed >> 22;
    }

    static int[] permutation(int length) {
        int[] order = new int[length];
        for (int i = 0; i < length; i++) {
            int other = Math.floorMod(next() * 1021 + i, i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        return order;
    }

    static long hash(Object value) {
        return new Digest().add(value).take();
    }

    /** No kernel can take a lock. The count shows whether an item that went to the JVM ran once. */
    static synchronized void aside() {
        asides++;
    }

    /** Runs `work` on a new thread, and waits for it. */
    static void elsewhere(Runnable work) {
        try {
            CompletableFuture.runAsync(work, task -> new Thread(task).start()).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Brings on young collections, which move arrays. */
    static void litter() {
        for (int i = 0; i < 8; i++) garbage = new byte[100_000];
    }

    /** The JVM throws from a stream while its other items still run. */
    static void caught(RuntimeException e) {
        ForkJoinPool.commonPool().awaitQuiescence(1, TimeUnit.HOURS);
        System.out.println("threw " + e.getClass().getName());
    }

    static void show(String names, Object... values) {
        StringBuilder line = new StringBuilder("returned asides=").append(asides);
        Digest digest = new Digest();
        String[] labels = names.split(" ");
        for (int i = 0; i < values.length; i++) {
            line.append(' ').append(labels[i]).append('=').append(Long.toHexString(digest.add(plain(values[i])).take() & 0xFFFFF));
        }
        System.out.println(line);
    }

    /** Each program has a Cell class of its own, which Digest does not know. */
    private static Object plain(Object value) {
        if (!value.getClass().getSimpleName().equals("Cell[]")) return value;
        List<Object> contents = new ArrayList<>();
        for (Field field : value.getClass().getComponentType().getDeclaredFields()) {
            for (Object cell : (Object[]) value) {
                try {
                    contents.add(field.get(cell));
                } catch (IllegalAccessException e) {
                    throw new AssertionError(e);
                }
            }
        }
        return contents;
    }
}
