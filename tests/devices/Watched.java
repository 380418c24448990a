import java.util.stream.IntStream;

/** Runs the stream that its argument names, which is too long for one kernel under a watchdog, and prints a hash. */
public final class Watched {
    private Watched() {}

    private static long counted(long x, int steps) {
        long state = x;
        for (int step = 0; step < steps; step++) {
            state = state * state + step ^ state >>> 7;
        }
        return state;
    }

    private static long searched(double limit) {
        long steps = 0;
        for (double x = 0; x < limit; x += 1) {
            steps++;
        }
        return steps;
    }

    private static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    private static void fill(long[] out, String name) {
        IntStream items = IntStream.range(0, out.length).parallel();
        int steps = "many".equals(name) ? 20_000 : 20_000_000;
        switch (name) {
            case "search" -> items.forEach(i -> out[i] = searched(i == 5 ? 1e8 : i));
            case "recursion" -> items.forEach(i -> out[i] = fibonacci(i == 5 ? 36 : i % 9));
            default -> items.forEach(i -> out[i] = counted(i, steps));
        }
    }

    public static void main(String[] args) {
        long[] out = new long["counted".equals(args[0]) ? 8 : 20_000];
        fill(out, args[0]);
        System.out.println(java.util.Arrays.hashCode(out));
    }
}
