import java.util.List;
import java.util.stream.IntStream;

/** Arrays, objects, a reduction and a loop of streams, for the tests that inject faults. It checks its own results. */
public final class Mixed {
    private static final int N = 3000;

    private Mixed() {}

    private record Square(int side, long area) {}

    private static void count(int[] cells) {
        for (int step = 0; step < 3; step++) {
            IntStream.range(0, N).parallel().forEach(i -> cells[i] += i);
        }
    }

    /** With an argument, runs only one stream. */
    public static void main(String[] args) {
        int[] cells = new int[N];
        List<Square> squares = IntStream.range(0, N).parallel().mapToObj(i -> new Square(i, (long) i * i)).toList();
        boolean right = squares.get(N - 1).area == (N - 1L) * (N - 1);
        if (args.length == 0) {
            count(cells);
            count(cells);
            right &= squares.parallelStream().mapToLong(square -> cells[square.side]).sum() == 3L * N * (N - 1);
        }
        System.out.println(right ? "right" : "wrong");
    }
}
