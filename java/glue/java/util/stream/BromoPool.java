package java.util.stream;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.atomic.AtomicLong;

/** Shares work among the threads of the pool that the stream itself would have used. */
@SuppressWarnings("serial")
final class BromoPool {
    private static final int PROCESSORS = Runtime.getRuntime().availableProcessors();

    private BromoPool() {}

    /** Java items may block, so they get all of these. */
    private static int poolThreads() {
        ForkJoinPool pool = ForkJoinTask.getPool();
        return pool != null ? pool.getParallelism() : ForkJoinPool.getCommonPoolParallelism() + 1;
    }

    static int threads() {
        return Math.min(poolThreads(), PROCESSORS);
    }

    static void runNative(int threads, long task) {
        BromoCrew.share(Math.min(threads, threads()), new NativeWork(task));
    }

    /**
     * Runs as Java the items whose bits are set in native memory at {@code bitmap}, or all if that is 0.
     * Stops after about {@code nanos}, unless that is 0. Gives how far it got, or -1 if the stream has failed.
     */
    static int runItems(BromoJob job, int first, int count, long bitmap, long nanos) {
        Bulk items = new Bulk() {
            @Override
            void range(int from, int end) {
                for (int offset = from; offset < end && job.failure == null; offset++) {
                    if (bitmap == 0 || (BromoTable.intAt(bitmap, offset >> 5) >> offset & 1) != 0) {
                        runItem(job, first + offset);
                    }
                }
            }
        };
        int step = Math.max(1, Math.min(Bulk.STEP, count / (512 * threads())));
        int done = items.over(count, step, poolThreads(), nanos);
        return job.failure == null ? done : -1;
    }

    private static void runItem(BromoJob job, int index) {
        try {
            job.item(index);
        } catch (Throwable thrown) {
            job.fail(index, thrown);
        }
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
        private long timeLimit;
        private long startTime;
        private volatile Throwable failure;

        abstract void range(int from, int end);

        private void ranges(int from, int end) {
            for (int start = from; start < end; start += Math.min(RANGE, end - start)) {
                range(start, start + Math.min(RANGE, end - start));
            }
        }

        final void over(int length) {
            over(length, STEP, threads(), 0);
        }

        /** Gives how far it got, which is {@code length} unless {@code nanos} is not 0 and has passed. */
        final int over(int length, int stepLength, int threads, long nanos) {
            if (length <= stepLength) {
                ranges(0, length);
                return length;
            }
            count = length;
            step = stepLength;
            timeLimit = nanos;
            startTime = System.nanoTime();
            BromoCrew.share(Math.min(threads, (length - 1) / stepLength + 1), this);
            if (failure != null) {
                BromoClasses.UNSAFE.throwException(failure);
            }
            return (int) Math.min(length, get());
        }

        @Override
        public final void run() {
            try {
                while (timeLimit == 0 || get() == 0 || System.nanoTime() - startTime < timeLimit) {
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

    /** Runs the compiler, whose recursion needs a deep stack. Its own streams are not offloaded. */
    static final class CompilerThread extends Thread {
        private static final long STACK_BYTES = 256L << 20;

        private final BromoHeap heap;
        private final long function;
        private final long context;

        CompilerThread(BromoHeap heap, long function, long context) {
            super(null, null, "Bromo compiler", STACK_BYTES, false);
            this.heap = heap;
            this.function = function;
            this.context = context;
            setDaemon(true);
        }

        @Override
        public void run() {
            BromoNative.compile(function, context, heap, heap.job.first, heap.job.count);
        }
    }
}
