package java.util.stream;

import java.util.Arrays;
import java.util.concurrent.CountedCompleter;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;
import jdk.internal.vm.annotation.Hidden;

/**
 * {@code Arrays.parallelPrefix} on numbers. One job finds the total of each run of elements. Those are scanned in the
 * same way, and a second job then scans each run from the total before it.
 */
final class BromoScan extends BromoSteps {
    private static final int INT = 2;
    /** Not a power of two, or the lanes of a vector would compete for one set of the cache. */
    private static final int RUN_ON_CPU = 4096 + 16;
    private static final int RUN_ON_GPU = 32;

    private final Object function;

    private BromoScan(Object array, int from, int end, Object function) {
        super(BromoSite.of(null, array, function), array, from, end);
        this.function = function;
    }

    /** For a prefix task that is no other's part. False if the task is to run. */
    @Hidden
    static boolean runInPlaceOf(CountedCompleter<?> task) {
        Object array = BromoClasses.referenceIn(task, "array");
        Object function = BromoClasses.referenceIn(task, "function");
        // Once it has split, it runs a second time.
        if (array == null || function == null || BromoClasses.referenceIn(task, "left") != null || isLeftAlone(array)) {
            return false;
        }
        int from = (int) BromoClasses.bitsIn(task, "lo", INT);
        int end = (int) BromoClasses.bitsIn(task, "hi", INT);
        if (end - from < BromoBridgeArrays.SHORTEST || !new BromoScan(array, from, end, function).run()) {
            return false;
        }
        task.quietlyComplete();
        return true;
    }

    @Override
    @Hidden
    void runByJdk() {
        if (array instanceof int[] ints) {
            Arrays.parallelPrefix(ints, from, from + length, (IntBinaryOperator) function);
        } else if (array instanceof long[] longs) {
            Arrays.parallelPrefix(longs, from, from + length, (LongBinaryOperator) function);
        } else {
            Arrays.parallelPrefix((double[]) array, from, from + length, (DoubleBinaryOperator) function);
        }
    }

    @Override
    boolean runSteps() {
        return scan(this, array, from, length, function);
    }

    /** As steps of {@code launch}. False if the first of all did not run. */
    static boolean scan(BromoSteps launch, Object array, int from, int length, Object function) {
        int run = launch.isOnGpu() ? RUN_ON_GPU : RUN_ON_CPU;
        int runs = (length - 1) / run + 1;
        Object totals = launch.temporaryLike(array, runs);
        return (runs == 1 || launch.step(new Totals(launch, array, from, length, function, run, totals))
                && scan(launch, totals, 0, runs, function))
                && launch.step(new Prefixes(launch, array, from, length, function, run, totals));
    }

    /** An item is a run of elements. */
    private abstract static class Runs extends BromoJob {
        final Object array;
        final Object totals;
        private final int from;
        private final int length;
        private final Object function;
        private final int run;

        Runs(BromoSteps launch, Object array, int from, int length, Object function, int run, Object totals) {
            super(null, null, launch.length, 0, (length - 1) / run + 1);
            this.array = array;
            this.from = from;
            this.length = length;
            this.function = function;
            this.run = run;
            this.totals = totals;
        }

        final int start(int item) {
            return from + item * run;
        }

        final int end(int item) {
            return start(item) + Math.min(run, length - item * run);
        }

        final long combine(long x, long y) {
            if (array instanceof int[]) {
                return ((IntBinaryOperator) function).applyAsInt((int) x, (int) y);
            }
            return array instanceof long[] ? ((LongBinaryOperator) function).applyAsLong(x, y)
                    : Double.doubleToRawLongBits(((DoubleBinaryOperator) function)
                    .applyAsDouble(Double.longBitsToDouble(x), Double.longBitsToDouble(y)));
        }
    }

    /** Finds each run's total. */
    private static final class Totals extends Runs {
        Totals(BromoSteps launch, Object array, int from, int length, Object function, int run, Object totals) {
            super(launch, array, from, length, function, run, totals);
        }

        @Override
        void item(int index) {
            long total = BromoBits.get(array, start(index));
            for (int at = start(index) + 1; at < end(index); at++) {
                total = combine(total, BromoBits.get(array, at));
            }
            BromoBits.set(totals, index, total);
        }
    }

    /** Scans each run in place, once the totals have been scanned. */
    private static final class Prefixes extends Runs {
        Prefixes(BromoSteps launch, Object array, int from, int length, Object function, int run, Object totals) {
            super(launch, array, from, length, function, run, totals);
        }

        @Override
        void item(int index) {
            long total = BromoBits.get(totals, Math.max(index - 1, 0));
            for (int at = start(index); at < end(index); at++) {
                long element = BromoBits.get(array, at);
                total = at > start(0) ? combine(total, element) : element;
                BromoBits.set(array, at, total);
            }
        }
    }
}
