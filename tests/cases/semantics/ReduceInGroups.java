// Reductions that are large enough for a GPU's groups to combine: in order, with odd sizes, objects, effects and faults.
// offload: required
// handed back: 1024
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

public class ReduceInGroups {
    /** x -> scale * x + shift. Composing these is associative, and does not commute. */
    record Step(int scale, int shift) {
        Step then(Step next) {
            return new Step(scale * next.scale, shift * next.scale + next.shift);
        }
    }

    static int[] append(int[] x, int[] y) {
        int[] both = Arrays.copyOf(x, Math.min(5, x.length + y.length));
        for (int i = x.length; i < both.length; i++) both[i] = y[i - x.length];
        return both;
    }

    public static void main(String[] args) {
        for (int n : new int[] {16_384, 20_737}) {
            int[] values = new int[n], visits = new int[n];
            Arrays.setAll(values, i -> i * 7919 % 10_007 - 5000);
            IntSummaryStatistics odd = IntStream.range(0, n).parallel().peek(i -> visits[i]++).map(i -> values[i]).filter(x -> x % 2 != 0).summaryStatistics();
            Check.exact("odd", new long[] {odd.getCount(), odd.getSum(), odd.getMin(), odd.getMax()});
            Check.exact("visits", visits);
            Step all = IntStream.range(0, n).parallel().mapToObj(i -> new Step(values[i] | 1, i)).reduce(Step::then).get();
            Check.exact("composed", new int[] {all.scale, all.shift});
        }
        for (int n : new int[] {300_007, 2_200_003}) {
            Check.exact("quarters", IntStream.range(0, n).parallel().mapToDouble(i -> i % 1001 / 4.0).sum());
        }
        int n = 20_011;
        Check.exact("firstFive", IntStream.range(0, n).parallel().filter(i -> i % 997 == 3).mapToObj(i -> new int[1 + i % 2])
                .reduce(new int[0], ReduceInGroups::append));
        int[] divisors = new int[n];
        Arrays.setAll(divisors, i -> i - 12_345);
        try {
            Check.exact("unreached", IntStream.range(0, n).parallel().map(i -> 1000 / divisors[i]).sum());
        } catch (ArithmeticException e) {
            Check.exact("thrown", 1);
        }
        // Lanes that drew the same numbers would make the count a multiple of their number, every time.
        boolean isUneven = false;
        for (int round = 0; round < 4; round++) {
            isUneven |= IntStream.range(0, 1 << 14).parallel().filter(i -> ThreadLocalRandom.current().nextBoolean()).count() % 256 != 0;
        }
        Check.exact("uneven", isUneven ? 1 : 0);
    }
}
