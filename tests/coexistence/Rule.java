import java.util.function.IntUnaryOperator;

/** What {@link Swapper} swaps. Its other version exchanges the two references, and so their bootstrap methods. */
final class Rule {
    private Rule() {}

    private static int twice(int i) {
        return 2 * i;
    }

    private static int next(int i) {
        return i + 1;
    }

    static int apply(int i) {
        IntUnaryOperator first = Rule::twice;
        IntUnaryOperator second = Rule::next;
        return second.applyAsInt(first.applyAsInt(i));
    }

    static void fill(int[] out) {
        for (int i = 0; i < out.length; i++) {
            out[i] = apply(i);
        }
    }
}
