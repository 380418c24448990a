import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A stream over a mapped file that is truncated ends in an InternalError or with the right sums, and runs no item twice. */
public final class TruncatedFiles {
    private static final int ROWS = 2048, WIDTH = 1024, ROUNDS = 12;

    private TruncatedFiles() {}

    private static void addRows(IntBuffer matrix, int[] sums, int[] visits) {
        IntStream.range(0, ROWS).parallel().forEach(row -> {
            int sum = 0;
            for (int k = 0; k < WIDTH; k++) sum += matrix.get(row * WIDTH + k);
            sums[row] = sum;
            visits[row]++;
        });
    }

    /** The JVM throws the error at some later call into its runtime. */
    private static boolean fails(Runnable work) {
        try {
            work.run();
            for (int i = 0; i < 100; i++) Variants.expect(new int[2][i + 1].length == 2, "unreachable");
            return false;
        } catch (InternalError e) {
            return true;
        }
    }

    private static void truncate(long delayNanos) throws Exception {
        try (FileChannel channel = FileChannel.open(Files.createTempFile("truncated", null), StandardOpenOption.READ,
                StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            IntBuffer matrix = filled(channel);
            int[] sums = new int[ROWS], visits = new int[ROWS];
            addRows(matrix, sums, visits);
            Variants.expect(Arrays.stream(sums).allMatch(sum -> sum == WIDTH), "a sum is wrong");
            FutureTask<?> truncation = Variants.background(() -> {
                LockSupport.parkNanos(delayNanos);
                return channel.truncate(4L * WIDTH * ROWS / 2);
            });
            if (delayNanos == 0) truncation.get();
            for (boolean failed = false; !failed;) {
                boolean wasTruncated = truncation.isDone();
                int[] counts = new int[ROWS];
                failed = fails(() -> addRows(matrix, sums, counts));
                Variants.expect(failed || !wasTruncated, "a truncated file was read without an error");
                Variants.expect(Arrays.stream(counts).allMatch(count -> count <= 1), "an item ran twice");
                Variants.expect(Arrays.stream(sums, 0, ROWS / 2).allMatch(sum -> sum == WIDTH), "a sum is wrong");
            }
            truncation.get();
        }
    }

    private static IntBuffer filled(FileChannel channel) throws IOException {
        ByteBuffer bytes = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4L * WIDTH * ROWS);
        IntBuffer matrix = bytes.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
        for (int i = 0; i < WIDTH * ROWS; i++) matrix.put(i, 1);
        return matrix;
    }

    public static void beforeALaunch() throws Exception {
        truncate(0);
    }

    public static void duringALaunch() throws Exception {
        for (int round = 1; round <= ROUNDS; round++) truncate(round * 700_000L);
    }
}
