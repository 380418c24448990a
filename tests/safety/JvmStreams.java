import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.RandomAccess;
import java.util.Spliterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** What a program can tell about how the JDK runs a stream, whether or not that has a kernel. */
public class JvmStreams {
    static final ThreadLocal<StringBuilder> BUFFER = ThreadLocal.withInitial(StringBuilder::new);

    /** Streams that call `work` for each item, with different ends. */
    static List<Consumer<IntUnaryOperator>> everyEnd(int items) {
        return List.of(work -> IntStream.range(0, items).parallel().forEach(work::applyAsInt),
                work -> IntStream.range(0, items).parallel().map(work).sum(),
                work -> IntStream.range(0, items).parallel().map(work).toArray(),
                work -> IntStream.range(0, items).parallel().map(work).boxed().collect(Collectors.toSet()),
                work -> IntStream.range(0, items).boxed().toList().parallelStream().map(work::applyAsInt).reduce(Integer::sum));
    }

    /** A native frame pins a virtual thread. The only one here is reflection's, which calls this method. */
    public static void noItemRunsAboveANativeFrame() {
        for (var end : everyEnd(2000)) {
            end.accept(i -> {
                for (StackTraceElement frame : new Throwable().getStackTrace()) {
                    Variants.expect(!frame.isNativeMethod() || frame.getClassName().contains(".reflect."), "it runs above " + frame);
                }
                return i;
            });
        }
    }

    public static void aWidePoolRunsItemsThatWaitTogether() throws Exception {
        for (var end : everyEnd(256)) {
            CountDownLatch together = new CountDownLatch(24);
            ForkJoinPool pool = new ForkJoinPool(64);
            pool.submit(() -> end.accept(i -> {
                together.countDown();
                for (int waits = 0; together.getCount() > 0 && waits < 500; waits++) LockSupport.parkNanos(10_000_000);
                Variants.expect(together.getCount() == 0, "too few items ran at once");
                return i;
            })).get();
            pool.shutdown();
        }
    }

    public static void managedBlockingAddsThreads() throws Exception {
        for (var end : everyEnd(256)) {
            AtomicInteger waiting = new AtomicInteger();
            CompletableFuture<Integer> reply = new CompletableFuture<Integer>().orTimeout(5, TimeUnit.SECONDS);
            ForkJoinPool pool = new ForkJoinPool(4);
            pool.submit(() -> end.accept(i -> {
                if (waiting.incrementAndGet() == 8) reply.complete(1);
                return reply.join();
            })).get();
            pool.shutdown();
        }
    }

    public static void aSearchStopsSoonAfterItsHit() {
        AtomicInteger calls = new AtomicInteger();
        IntFunction<Boolean> hit = i -> {
            calls.incrementAndGet();
            LockSupport.parkNanos(100_000);
            return i % 10 == 3;
        };
        Integer[] boxes = IntStream.range(0, 20_000).boxed().toArray(Integer[]::new);
        for (Runnable search : List.<Runnable>of(() -> IntStream.range(0, boxes.length).parallel().filter(hit::apply).findFirst(),
                () -> IntStream.range(0, boxes.length).parallel().anyMatch(hit::apply),
                () -> LongStream.range(0, boxes.length).parallel().allMatch(i -> !hit.apply((int) i)),
                () -> Stream.of(boxes).parallel().filter(hit::apply).findAny(),
                () -> List.of(boxes).parallelStream().noneMatch(hit::apply))) {
            calls.set(0);
            search.run();
            // The JDK makes at most eight parts for each thread, and each has a hit among its first ten.
            Variants.expect(calls.get() <= 80 * (ForkJoinPool.getCommonPoolParallelism() + 1), calls + " calls");
        }
    }

    static CharSequence format(int i) {
        BUFFER.get().setLength(0);
        return BUFFER.get().append('#').append(i);
    }

    public static void aCollectorGetsEachElementBeforeTheNextIsMade() {
        String expected = IntStream.range(0, 1000).mapToObj(i -> "#" + i).collect(Collectors.joining());
        Variants.expectEqual(IntStream.range(0, 1000).parallel().mapToObj(JvmStreams::format).collect(Collectors.joining()), expected);
        Variants.expectEqual(IntStream.range(0, 1000).parallel().mapToObj(JvmStreams::format)
                .collect(StringBuilder::new, StringBuilder::append, StringBuilder::append).toString(), expected);
        Variants.expectEqual(IntStream.range(0, 1000).boxed().toList().parallelStream().map(JvmStreams::format)
                .collect(Collectors.groupingBy(CharSequence::toString, Collectors.counting())).size(), 1000);
    }

    /** The JDK's first part passes its elements straight on, so those before its fault arrive. */
    public static void forEachOrderedGetsTheElementsBeforeAFault() {
        List<Object> written = new ArrayList<>();
        for (Runnable stream : List.<Runnable>of(() -> IntStream.range(0, 100_000).parallel().map(i -> 100 / (5 - i)).forEachOrdered(written::add),
                () -> Arrays.stream(LongStream.range(0, 100_000).toArray()).parallel().mapToObj(i -> 100 / (5 - i)).forEachOrdered(written::add))) {
            written.clear();
            try {
                stream.run();
                Variants.expect(false, "nothing was thrown");
            } catch (ArithmeticException e) {
                Variants.expectEqual(written.toString(), "[20, 25, 33, 50, 100]");
            }
        }
    }

    /** A computed list, as Guava's Lists.transform makes. */
    static final class Rows extends AbstractList<int[]> implements RandomAccess {
        final AtomicInteger gets = new AtomicInteger();
        final int size, width;

        Rows(int size, int width) {
            this.size = size;
            this.width = width;
        }

        @Override
        public int size() {
            return size;
        }

        @Override
        public int[] get(int i) {
            gets.incrementAndGet();
            int[] row = new int[width];
            row[0] = i;
            return row;
        }
    }

    public static void aListsOwnGetIsCalledOnceForEachElement() {
        for (int round = 0; round < 40; round++) {
            Rows rows = new Rows(100_000, 4);
            rows.parallelStream().mapToLong(row -> row[0]).sum();
            Variants.expectEqual(rows.gets.getAndSet(0), rows.size);
            rows.subList(10, rows.size).parallelStream().forEach(row -> row[1]++);
            Variants.expectEqual(rows.gets.getAndSet(0), rows.size - 10);
            Collections.unmodifiableList(rows).parallelStream().map(row -> row.length).toList();
            Variants.expectEqual(rows.gets.get(), rows.size);
        }
    }

    /** A batch split from an iterator is part of an array, and on later JDKs its estimate is not its size. */
    public static void aBatchFromAnIteratorEndsWhereItsElementsDo() {
        Spliterator.OfInt ints = IntStream.iterate(1, i -> i <= 1000, i -> i + 1).spliterator().trySplit();
        Variants.expectEqual(StreamSupport.intStream(ints, true).map(i -> i + 1).sum(), 501_500);
        Spliterator.OfLong longs = LongStream.iterate(1, i -> i <= 1000, i -> i + 1).spliterator().trySplit();
        Variants.expectEqual(StreamSupport.longStream(longs, true).anyMatch(i -> i == 0), false);
        Spliterator.OfDouble doubles = DoubleStream.iterate(1, x -> x <= 1000, x -> x + 1).spliterator().trySplit();
        Variants.expectEqual(StreamSupport.doubleStream(doubles, true).map(x -> x * 2).min().getAsDouble(), 2.0);
        Spliterator<String> lines = Stream.iterate("a", s -> s.length() < 50, s -> s + "a").spliterator().trySplit();
        Variants.expectEqual(StreamSupport.stream(lines, true).mapToInt(String::length).sum(), 1225);
    }

    /** Neighbours cancel, so only a sum that skips elements can overflow. */
    public static void aSumAddsRunsOfNeighbours() {
        double[] values = IntStream.range(0, 1 << 17).mapToDouble(i -> i % 2 == 0 ? 0x1p1020 : -0x1p1020).toArray();
        Variants.expectEqual(IntStream.range(0, values.length).parallel().mapToDouble(i -> values[i]).sum(), 0.0);
        Variants.expectEqual(Arrays.stream(values).parallel().map(x -> -x).average().getAsDouble(), 0.0);
        Variants.expectEqual(Arrays.stream(values).parallel().map(x -> -x).summaryStatistics().getSum(), 0.0);
        Variants.expectEqual(Arrays.stream(values).parallel().boxed().collect(Collectors.summingDouble(x -> x)), 0.0);
    }

    @SuppressWarnings("removal")
    public static void aNewBoxIsNotTheCachedOne() {
        Object[] cached = {1, 1L, (short) 1, (byte) 1, (char) 1, true};
        Object[] made = new Object[6000];
        IntStream.range(0, made.length).parallel().forEach(i -> made[i] = switch (i % 6) {
            case 0 -> new Integer(1);
            case 1 -> new Long(1);
            case 2 -> new Short((short) 1);
            case 3 -> new Byte((byte) 1);
            case 4 -> new Character((char) 1);
            default -> new Boolean(true);
        });
        for (int i = 0; i < made.length; i++) Variants.expect(made[i].equals(cached[i % 6]) && made[i] != cached[i % 6], "a new " + made[i].getClass());
        Variants.expect(IntStream.range(0, 1000).parallel().mapToObj(i -> new Integer(i & 1)).toList().get(1) != cached[0], "a new element");
        Variants.expect(IntStream.range(0, 1000).parallel().mapToObj(i -> Integer.valueOf(i & 1)).toList().get(1) == cached[0], "a cached element");
    }
}
