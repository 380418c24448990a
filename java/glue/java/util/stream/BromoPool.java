package java.util.stream;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Shares work among the threads of the pool that the stream itself would have used. */
@SuppressWarnings("serial")
final class BromoPool {
    private static final int PROCESSORS = Runtime.getRuntime().availableProcessors();
    private static final int CROWD = Math.max(2, PROCESSORS);
    /** Those that are under way, on any device. */
    private static final AtomicInteger LAUNCHES = new AtomicInteger();

    private BromoPool() {}

    /** Java items may block, so they get all of these. */
    private static int poolThreads() {
        ForkJoinPool pool = ForkJoinTask.getPool();
        return pool != null ? pool.getParallelism() : ForkJoinPool.getCommonPoolParallelism() + 1;
    }

    static int threads() {
        return Math.min(poolThreads(), PROCESSORS);
    }

    static void beginLaunch() {
        LAUNCHES.incrementAndGet();
    }

    /**
     * A stream on the JVM blocks as it joins, which lets other threads run. A kernel never does, so where threads wait
     * for cores it gives way. Otherwise each would wait for all the others' time slices.
     */
    static void endLaunch() {
        if (LAUNCHES.get() > PROCESSORS) {
            Thread.yield();
        }
        LAUNCHES.decrementAndGet();
    }

    /** Where every core has a launch, helpers would only take turns with those. */
    static void runNative(int threads, long task) {
        BromoWorkerGroup.share(LAUNCHES.get() >= CROWD ? 1 : Math.min(threads, threads()), new NativeWork(task));
    }

    /** Runs a job's items [first, first + count) as Java: all of them, or only those that it has left. */
    static void runItems(BromoJob job, int first, int count, boolean onlyLeft) {
        new Bulk() {
            @Override
            void range(int from, int end) {
                if (onlyLeft) {
                    job.deliver(first - job.first + from, first - job.first + end, null);
                }
                for (int offset = from; offset < end && !onlyLeft; offset++) {
                    job.item(first + offset);
                }
            }
        }.over(count, Math.max(1, Math.min(Bulk.STEP, count / (512 * threads()))), poolThreads());
    }

    /** Work that the C side does. */
    private static final class NativeWork implements Runnable {
        private final long task;

        NativeWork(long task) {
            this.task = task;
        }

        @Override
        public void run() {
            BromoNative.work(task);
        }
    }

    /** A loop that threads share if it is long. Its value is the next index to take. */
    abstract static class Bulk extends AtomicLong implements Runnable {
        static final int STEP = 2048;
        /** The JIT optimizes a method after so many calls, and until then threads contend for its profile. */
        static final int RANGE = 128;

        private int count;
        private int step;
        private volatile Throwable failure;

        abstract void range(int from, int end);

        private void ranges(int from, int end) {
            for (int start = from; start < end; start += Math.min(RANGE, end - start)) {
                range(start, start + Math.min(RANGE, end - start));
            }
        }

        final void over(int length) {
            over(length, STEP, threads());
        }

        final void over(int length, int stepLength, int threads) {
            if (length <= stepLength) {
                ranges(0, length);
                return;
            }
            count = length;
            step = stepLength;
            BromoWorkerGroup.share(Math.min(threads, (length - 1) / stepLength + 1), this);
            if (failure != null) {
                BromoClasses.UNSAFE.throwException(failure);
            }
        }

        @Override
        public final void run() {
            try {
                while (failure == null) {
                    long start = getAndAdd(step);
                    if (start >= count) {
                        return;
                    }
                    ranges((int) start, (int) Math.min(count, start + step));
                }
            } catch (Throwable thrown) {
                failure = thrown;
            }
        }
    }
}
