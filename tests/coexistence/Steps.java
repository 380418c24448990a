import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A method to offload, a loop of streams, a stream with a nested lambda, and one that reaches the JDK's internal
 * classes. It checks its own results.
 */
public final class Steps {
    private static final int N = 3000;
    private static final int STEPS = 8;

    private Steps() {}

    private static final class Grid {
        final int[] cells = new int[N];

        void fill(int value) {
            for (int i = 0; i < cells.length; i++) {
                cells[i] = value + i;
            }
        }
    }

    static void require(boolean holds, String complaint) {
        if (!holds) {
            throw new AssertionError(complaint);
        }
    }

    /** Gives its own frame, as it is after the loop. */
    static StackTraceElement run() {
        Grid grid = new Grid();
        grid.fill(5);
        int[] cells = grid.cells;
        for (int step = 0; step < STEPS; step++) {
            IntStream.range(0, N).parallel().forEach(i -> cells[i] += 2);
        }
        StackTraceElement frame = new Throwable().getStackTrace()[0];
        long sum = Arrays.stream(cells).parallel().mapToLong(cell -> IntStream.range(0, 2).map(k -> cell).sum()).sum();
        require(sum == 2L * N * (5 + 2 * STEPS) + (long) N * (N - 1), "the sum is " + sum);
        ByteBuffer bytes = ByteBuffer.allocate(4 * N);
        IntStream.range(0, N).parallel().forEach(i -> bytes.putInt(4 * i, i));
        require(bytes.getInt(4 * (N - 1)) == N - 1, "the buffer is wrong");
        return frame;
    }

    public static void main(String[] args) {
        System.out.println(run());
    }
}
