import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Closes a shared arena while streams use it. Each ends with the right sums or an IllegalStateException. Needs JDK 22. */
public final class ClosedArenas {
    /** The C library unmaps a block of this size when it is freed. */
    private static final int ROWS = 4096, WIDTH = 2304, ROUNDS = 12;

    private ClosedArenas() {}

    private static void addRows(MemorySegment matrix, MemorySegment totals, int[] sums) {
        IntStream.range(0, ROWS).parallel().forEach(row -> {
            int sum = 0;
            for (int k = 0; k < WIDTH; k++) sum += matrix.getAtIndex(ValueLayout.JAVA_INT, row * WIDTH + k) & 1;
            totals.setAtIndex(ValueLayout.JAVA_INT, row, sum);
            sums[row] += sum;
        });
    }

    private static void close(long delayNanos) throws Exception {
        Arena arena = Arena.ofShared();
        MemorySegment totals = arena.allocate(4L * ROWS, 4);
        // The second is freed before any close action that the first launch has added.
        addRows(arena.allocate(4L * WIDTH * ROWS, 4), totals, new int[ROWS]);
        MemorySegment matrix = arena.allocate(4L * WIDTH * ROWS, 4).fill((byte) 1);
        FutureTask<?> closing = new FutureTask<>(() -> {
            LockSupport.parkNanos(delayNanos);
            arena.close();
        }, null);
        new Thread(closing).start();
        for (boolean failed = false; !failed;) {
            boolean wasClosed = closing.isDone();
            int[] sums = new int[ROWS];
            try {
                addRows(matrix, totals, sums);
            } catch (IllegalStateException e) {
                failed = true;
            }
            if (wasClosed && !failed) throw new AssertionError("a closed segment was read");
            int least = failed ? 0 : WIDTH;
            if (!Arrays.stream(sums).allMatch(sum -> sum == WIDTH || sum == least)) throw new AssertionError("a sum is wrong");
        }
        closing.get();
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < ROUNDS; round++) close(round * 1_500_000L);
    }
}
