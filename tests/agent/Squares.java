import java.util.Arrays;
import java.util.stream.IntStream;

/** Launches one site three times, prints a sum, and exits with the status that it is given, if any. */
public final class Squares {
    public static void main(String[] args) {
        int[] squares = new int[1000];
        for (int launch = 0; launch < 3; launch++) {
            fill(squares);
        }
        if (squares[999] != 999 * 999) {
            throw new AssertionError(squares[999]);
        }
        System.out.println(Arrays.stream(squares).sum());
        if (args.length > 0) {
            System.exit(Integer.parseInt(args[0]));
        }
    }

    static void fill(int[] squares) {
        IntStream.range(0, squares.length).parallel().forEach(i -> squares[i] = i * i);
    }
}
