import dev.bromo.Accelerator;
import dev.bromo.KernelContext;
import dev.bromo.Range;
import java.util.Arrays;

/** Groups that pass values round through barriers, where one lane may fault while the others wait for it. */
public final class FaultingGroups {
    private static final int GROUPS = 3;
    private static final int TURNS = 5;

    private FaultingGroups() {}

    /** It goes on until lane 0 says so, which that lane never does once it has faulted. */
    static void rotate(KernelContext kc, int[] detours, double[] out) {
        double[] ring = kc.sharedDoubles(kc.groupSizeX());
        int[] turns = kc.sharedInts(1);
        double value = kc.x();
        boolean isOdd = kc.localX() % 2 == 1;
        while (turns[0] < TURNS) {
            int detour = detours[kc.x() * TURNS + turns[0]];
            ring[kc.localX() + detour] = value;
            kc.barrier();
            value = ring[(kc.localX() + 1) % kc.groupSizeX()] + (isOdd ? 0.5 : 0);
            if (kc.localX() == 0) {
                turns[0]++;
            }
            kc.barrier();
        }
        out[kc.x()] = value;
    }

    private static void check(Accelerator accelerator, int size, int faultAt) {
        int[] detours = new int[GROUPS * size * TURNS];
        double[] out = new double[GROUPS * size];
        if (faultAt >= 0) {
            detours[faultAt] = -size;
        }
        Range range = Range.of(out.length).inGroupsOf(size);
        try {
            accelerator.compute(cc -> cc.dispatch(range, kc -> rotate(kc, detours, out)));
        } catch (ArrayIndexOutOfBoundsException e) {
            if (faultAt < 0) {
                throw e;
            }
            return;
        }
        double[] expected = new double[out.length];
        Arrays.setAll(expected, i -> i - i % size + (i + TURNS) % size + 0.5 * ((TURNS + i % 2) / 2));
        if (faultAt >= 0 || !Arrays.equals(out, expected)) {
            throw new AssertionError("size " + size + ", fault at " + faultAt + ": " + Arrays.toString(out));
        }
    }

    public static void main(String[] args) {
        try (Accelerator accelerator = Accelerator.open()) {
            check(accelerator, Integer.getInteger("largestGroup", 1024), -1);
            for (int faultAt : new int[] {-1, 0, 2, 17 * TURNS + 4, 70 * TURNS + 1, -1}) {
                check(accelerator, 70, faultAt);
            }
        }
        System.out.println("matches plain Java");
    }
}
