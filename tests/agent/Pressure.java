import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Launches streams beside eight allocating threads, with the given percentage of the heap kept alive. */
public final class Pressure {
    private static final int THREADS = 8;
    private static final int SIZE = 1 << 20;
    private static final int ROWS = 512;
    private static final long NANOS = 2_000_000_000L;
    private static final List<byte[]> BALLAST = new ArrayList<>();

    public static void main(String[] args) {
        int[] flat = new int[SIZE];
        int[][] rows = new int[ROWS][];
        for (int row = 0; row < ROWS; row++) {
            rows[row] = new int[ROWS + row];
        }
        // Compiling first leaves all of the time to launches.
        launch(flat, rows, 0);
        long ballast = Runtime.getRuntime().maxMemory() / 100 * Integer.parseInt(args[0]);
        for (long kept = 0; kept < ballast; kept += 1 << 14) {
            BALLAST.add(new byte[1 << 14]);
        }
        for (int thread = 0; thread < THREADS; thread++) {
            Expect.inBackground(Pressure::allocate);
        }
        long deadline = System.nanoTime() + NANOS;
        for (int round = 1; round <= 10 || System.nanoTime() < deadline; round++) {
            launch(flat, rows, round);
        }
    }

    private static void allocate() {
        byte[][] recent = new byte[32][];
        for (long count = 0; ; count++) {
            recent[(int) (count % recent.length)] = new byte[count % 101 == 0 ? 1 << 20 : 1 << 14];
        }
    }

    private static void launch(int[] flat, int[][] rows, int round) {
        IntStream.range(0, SIZE).parallel().forEach(i -> flat[i] = i + round);
        IntStream.range(0, ROWS).parallel().forEach(row -> {
            for (int column = 0; column < rows[row].length; column++) {
                rows[row][column] = row + column + round;
            }
        });
        long sum = IntStream.range(0, SIZE).parallel().mapToLong(i -> flat[i]).sum();
        Expect.that(sum == (long) SIZE * (SIZE - 1) / 2 + (long) SIZE * round, "wrong sum");
        for (int row = 0; row < ROWS; row++) {
            Expect.that(rows[row][ROWS + row - 1] == 2 * row + ROWS - 1 + round, "wrong row");
        }
    }
}
