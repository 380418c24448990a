import dev.bromo.Accelerator;
import dev.bromo.KernelContext;
import dev.bromo.Range;

/**
 * Two items in neighbouring groups each store a value and take a ticket, and the second to do so adds both values. It
 * has read the other's element before, so a cache that the ticket does not refresh would give it an old value.
 */
public final class SecondSums {
    private static final int GROUP = 64;

    private SecondSums() {}

    private static void meet(KernelContext kc, int[] values, int[] tickets, int[] sums, int[] early, int round) {
        int own = kc.x();
        int other = own ^ GROUP;
        int pair = Math.min(own, other);
        early[own] = values[other];
        values[own] = round + own;
        if (kc.atomicAdd(tickets, pair, 1) % 2 == 1) {
            sums[pair] = values[own] + values[other];
        }
    }

    /** The argument is the number of groups, which is even. */
    public static void main(String[] args) {
        int count = Integer.parseInt(args[0]) * GROUP;
        int[] values = new int[count];
        int[] tickets = new int[count];
        int[] sums = new int[count];
        int[] early = new int[count];
        int wrong = 0;
        try (Accelerator accelerator = Accelerator.open()) {
            for (int turn = 1; turn <= 20; turn++) {
                int round = turn;
                accelerator.compute(cc -> cc.dispatch(Range.of(count).inGroupsOf(GROUP),
                                                      kc -> meet(kc, values, tickets, sums, early, round)));
                for (int i = 0; i < count; i++) {
                    wrong += (i & GROUP) == 0 && sums[i] != 2 * (round + i) + GROUP ? 1 : 0;
                }
            }
        }
        System.out.println(wrong);
    }
}
