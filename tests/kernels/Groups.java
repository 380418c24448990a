import dev.bromo.Accelerator;
import dev.bromo.FloatArray;
import dev.bromo.IntArray;
import dev.bromo.Kernel;
import dev.bromo.LongArray;
import dev.bromo.Range;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Ranges, groups, shared arrays, atomics and subgroups. */
public final class Groups {
    private static Accelerator accelerator;

    private Groups() {}

    private static void run(Range range, Kernel kernel) {
        accelerator.compute(cc -> cc.dispatch(range, kernel));
    }

    static void sumsGroups(int n) {
        FloatArray data = accelerator.floats(n);
        float[] sums = new float[(n + 255) / 256];
        float[] expected = new float[sums.length];
        for (int i = 0; i < n; i++) {
            data.set(i, i % 7);
            expected[i / 256] += 2 * (i % 7);
        }
        accelerator.compute(cc -> {
            cc.dispatch(Range.of(n), kc -> data.set(kc.x(), 2 * data.get(kc.x())));
            cc.dispatch(Range.of(n).inGroupsOf(256), kc -> {
                float[] tile = kc.sharedFloats(256);
                tile[kc.localX()] = data.get(kc.x());
                for (int half = 128; half > 0; half /= 2) {
                    kc.barrier();
                    if (kc.localX() < half) {
                        tile[kc.localX()] += tile[kc.localX() + half];
                    }
                }
                if (kc.localX() == 0) {
                    sums[kc.groupX()] = tile[0];
                }
            });
        });
        Require.same(expected, sums);
    }

    static void coversEachItemOnce(Range range, int groupX, int groupY, int groupZ) {
        int[] seen = new int[7 * 5 * 3];
        run(range, kc -> seen[(kc.z() * kc.sizeY() + kc.y()) * kc.sizeX() + kc.x()] += 1 + kc.localX()
            + 10 * kc.localY()
            + 100 * kc.localZ() + 1000 * kc.groupX() + 10_000 * kc.groupY() + 100_000 * kc.groupZ());
        Require.same(IntStream.range(0, seen.length).map(i -> 1 + i % 7 % groupX + 10 * (i / 7 % 5 % groupY)
            + 100 * (i / 35 % groupZ) + 1000 * (i % 7 / groupX) + 10_000 * (i / 7 % 5 / groupY)
                + 100_000 * (i / 35 / groupZ))
            .toArray(), seen);
    }

    /** Values, flags and private arrays live across barriers, and two shared arrays change places. */
    static void keepsStateAcrossBarriers(int size, int history) {
        long[] results = new long[2 * size];
        run(Range.of(2 * size).inGroupsOf(size), kc -> {
            long[] from = kc.sharedLongs(size);
            long[] to = kc.sharedLongs(size);
            int[] past = new int[history];
            boolean isOdd = results[kc.x()] + kc.x() % 2 == 1;
            double own = kc.x();
            from[kc.localX()] = kc.x();
            for (int step = 0; step < history; step++) {
                kc.barrier();
                past[step] = (int) from[(kc.localX() + 1) % size];
                to[kc.localX()] = past[step];
                own = own * 2 + 1;
                long[] old = from;
                from = to;
                to = old;
            }
            if (isOdd) {
                return;
            }
            results[kc.x()] = past[0] + 1000L * past[history - 1] + 1_000_000 * (long) own;
        });
        for (int x = 0; x < results.length; x++) {
            int first = x / size * size;
            long own = ((x + 1L) << history) - 1;
            Require.same(x % 2 == 1 ? 0 : first + (x + 1) % size + 1000L * (first + (x + history) % size)
                + 1_000_000 * own, results[x]);
        }
    }

    static void sharedArraysStartZeroed() {
        int[] totals = new int[3];
        run(Range.of(3 * 40).inGroupsOf(40), kc -> {
            for (int round = 0; round < 3; round++) {
                int[] count = kc.sharedInts(1);
                kc.atomicAdd(count, 0, 1);
                kc.barrier();
                if (kc.localX() == 0) {
                    totals[kc.groupX()] += count[0];
                }
            }
        });
        Require.same(new int[] {120, 120, 120}, totals);
    }

    static void updatesAtomically() {
        IntArray ints = accelerator.ints(4);
        LongArray longs = accelerator.longs(1);
        float[] floats = new float[1];
        int[] tickets = new int[500];
        run(Range.of(500), kc -> {
            tickets[kc.x()] = kc.atomicAdd(ints, 0, 1);
            kc.atomicMin(ints, 1, 100 - kc.x());
            kc.atomicMax(ints, 2, kc.x());
            kc.atomicAdd(longs, 0, kc.atomicCompareAndExchange(ints, 3, 0, 7) == 0 ? 1L << 40 : 1);
            kc.atomicAdd(floats, 0, Float.MIN_VALUE);
        });
        Arrays.sort(tickets);
        Require.same(IntStream.range(0, 500).toArray(), tickets);
        Require.same(new int[] {500, -399, 499, 7}, ints.toArray());
        Require.same((1L << 40) + 499, longs.get(0));
        Require.same(500 * Float.MIN_VALUE, floats[0]);
    }

    static void subgroupsCooperate() {
        int size = 40;
        long[][] found = new long[5][size];
        run(Range.of(size).inGroupsOf(size), kc -> {
            found[0][kc.x()] = kc.subgroupSum(kc.x());
            found[1][kc.x()] = kc.shuffle((long) kc.x() << 33, kc.subgroupLane() + 1);
            found[2][kc.x()] = kc.ballot(kc.x() % 4 == 0);
            found[3][kc.x()] = (kc.any(kc.x() == 35) ? 1 : 0) + (kc.all(kc.x() < 35) ? 2 : 0);
            found[4][kc.x()] = (long) (kc.subgroupMax(-kc.x()) + kc.subgroupSum(0.5f));
        });
        for (int x = 0; x < size; x++) {
            long next = (long) (x == 31 || x == 39 ? x : x + 1) << 33;
            Require.same(x < 32 ? new long[] {496, next, 0x11111111, 2, 16} : new long[] {284, next, 0x11, 1, -28},
                         new long[] {found[0][x], found[1][x], found[2][x], found[3][x], found[4][x]});
        }
    }

    public static void main(String[] args) {
        try (Accelerator opened = Accelerator.open()) {
            accelerator = opened;
            sumsGroups(1024);
            sumsGroups(300);
            sumsGroups(0);
            coversEachItemOnce(Range.of(7, 5, 3), 1, 1, 1);
            coversEachItemOnce(Range.of(7, 5, 3).inGroupsOf(4, 2, 2), 4, 2, 2);
            keepsStateAcrossBarriers(64, 3);
            keepsStateAcrossBarriers(130, 4);
            sharedArraysStartZeroed();
            updatesAtomically();
            subgroupsCooperate();
        }
    }
}
