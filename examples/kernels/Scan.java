import dev.bromo.Accelerator;
import dev.bromo.ComputeContext;
import dev.bromo.IntArray;
import dev.bromo.KernelContext;
import dev.bromo.Range;
import java.util.Random;

/** Prefix sums, by subgroup shuffles. Each level scans its groups and passes their totals to the next. */
public final class Scan {
    private static final int GROUP = 256;
    private static final int WIDTH = KernelContext.SUBGROUP_SIZE;

    private final IntArray values;
    private final IntArray sums;
    private final Level totals;

    /** The totals of the groups of the level below. */
    private record Level(IntArray sums, Level above) {}

    Scan(Accelerator accelerator, int length) {
        values = accelerator.ints(length);
        sums = accelerator.ints(length);
        totals = levelAbove(accelerator, length);
        Random random = new Random(5);
        for (int i = 0; i < length; i++) {
            values.set(i, random.nextInt(100));
        }
    }

    private static Level levelAbove(Accelerator accelerator, int length) {
        int groups = (length + GROUP - 1) / GROUP;
        return new Level(accelerator.ints(groups), groups > 1 ? levelAbove(accelerator, groups) : null);
    }

    static void scanGroups(KernelContext kc, IntArray from, IntArray to, IntArray totals) {
        int[] partial = kc.sharedInts(GROUP / WIDTH);
        int sum = from.get(kc.x());
        for (int distance = 1; distance < WIDTH; distance *= 2) {
            int before = kc.shuffle(sum, kc.subgroupLane() - distance);
            sum += kc.subgroupLane() >= distance ? before : 0;
        }
        if (kc.subgroupLane() == WIDTH - 1) {
            partial[kc.localX() / WIDTH] = sum;
        }
        kc.barrier();
        for (int earlier = 0; earlier < GROUP / WIDTH; earlier++) {
            sum += earlier < kc.localX() / WIDTH ? partial[earlier] : 0;
        }
        to.set(kc.x(), sum);
        if (kc.localX() == kc.groupSizeX() - 1) {
            totals.set(kc.groupX(), sum);
        }
    }

    private static void scan(ComputeContext cc, IntArray from, IntArray to, Level level) {
        IntArray totals = level.sums;
        cc.dispatch(Range.of(from.length()).inGroupsOf(GROUP), kc -> scanGroups(kc, from, to, totals));
        if (level.above != null) {
            scan(cc, totals, totals, level.above);
            cc.dispatch(Range.of(to.length() - GROUP),
                        kc -> to.set(kc.x() + GROUP, to.get(kc.x() + GROUP) + totals.get(kc.x() / GROUP)));
        }
    }

    void dispatch(ComputeContext cc) {
        scan(cc, values, sums, totals);
    }

    boolean isRight() {
        boolean right = true;
        for (int i = 0, sum = 0; i < values.length(); i++) {
            sum += values.get(i);
            right &= sums.get(i) == sum;
        }
        return right;
    }

    /** The argument is the size. */
    public static void main(String[] args) {
        try (Accelerator accelerator = Accelerator.open()) {
            Scan example = new Scan(accelerator, args.length > 0 ? Integer.parseInt(args[0]) : 1500);
            accelerator.compute(example::dispatch);
            System.out.println(example.isRight() ? "matches plain Java" : "differs from plain Java");
        }
    }
}
