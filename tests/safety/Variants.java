import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** {@code Variants CLASS [METHOD...]} runs a class's public static methods, or those named, and reports each that throws or hangs. */
public final class Variants {
    private static final int SECONDS = Integer.getInteger("seconds", 90);

    private Variants() {}

    public static void main(String[] args) throws Exception {
        List<String> named = List.of(args).subList(1, args.length);
        List<Method> variants = Arrays.stream(Class.forName(args[0]).getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()) && (named.isEmpty() || named.contains(method.getName())))
                .sorted(Comparator.comparing(Method::getName)).toList();
        expect(variants.size() >= Math.max(1, named.size()), "there is no such variant");
        boolean failed = false;
        for (Method variant : variants) {
            try {
                background(() -> variant.invoke(null)).get(SECONDS, TimeUnit.SECONDS);
            } catch (ExecutionException e) {
                Throwable cause = e;
                while (cause instanceof ExecutionException || cause instanceof InvocationTargetException) cause = cause.getCause();
                System.err.println(variant.getName() + ": " + cause);
                failed = true;
            } catch (TimeoutException e) {
                System.err.println(variant.getName() + ": has not ended after " + SECONDS + " s");
                Runtime.getRuntime().halt(1);
            }
        }
        System.exit(failed ? 1 : 0);
    }

    static void expect(boolean holds, String complaint) {
        if (!holds) throw new AssertionError(complaint);
    }

    static void expectEqual(Object actual, Object expected) {
        expect(actual.equals(expected), String.format("%.80s, not %.80s", actual, expected));
    }

    static <T> FutureTask<T> background(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** The process's processor time, for each core. Unlike the time of day, it stands still while other programs have the machine. */
    static long busyMillis() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / Runtime.getRuntime().availableProcessors();
    }

    /** A number from /proc/self/status. Sizes are in KB. */
    static long status(String key) {
        try {
            String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith(key + ":")).findFirst().orElseThrow();
            return Long.parseLong(line.replaceAll("\\D", ""));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Work that makes an item worth a device. It is never 0. */
    static int churn(int seed, int steps) {
        int x = seed;
        for (int k = 0; k < steps; k++) x = x * 31 + (x >>> 7);
        return x | 1;
    }

    /** Repeats `work` on some threads until it is closed, which throws what they threw. */
    static final class Repeating implements AutoCloseable {
        private final FutureTask<?>[] tasks;
        private volatile boolean closed;

        Repeating(int threads, Runnable work) {
            tasks = new FutureTask<?>[threads];
            Arrays.setAll(tasks, i -> background(() -> {
                while (!closed) work.run();
                return null;
            }));
        }

        @Override
        public void close() throws InterruptedException, ExecutionException {
            closed = true;
            for (FutureTask<?> task : tasks) task.get();
        }
    }
}
