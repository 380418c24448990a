package java.util.stream;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.atomic.AtomicLong;

/** One thread's share of some work, on the pool that the stream itself would have used. */
@SuppressWarnings("serial")
final class BromoPool extends RecursiveAction {
    private final Runnable work;
    private final BromoPool previous;

    private BromoPool(Runnable work, BromoPool previous) {
        this.work = work;
        this.previous = previous;
    }

    @Override
    protected void compute() {
        work.run();
    }

    static int threads() {
        ForkJoinPool pool = ForkJoinTask.getPool();
        int available = pool != null ? pool.getParallelism() : ForkJoinPool.getCommonPoolParallelism() + 1;
        return Math.min(available, Runtime.getRuntime().availableProcessors());
    }

    /** The work takes what is left to do until nothing is, so any number of threads can finish it. */
    private static void share(int threads, Runnable work) {
        BromoPool last = null;
        try {
            for (int i = 1; i < threads; i++) {
                BromoPool task = new BromoPool(work, last);
                task.fork();
                last = task;
            }
        } finally {
            try {
                work.run();
            } finally {
                for (; last != null; last = last.previous) {
                    last.quietlyJoin();
                }
            }
        }
    }

    static void runNative(int threads, long task) {
        share(threads, new NativeWork(task));
    }

    /** Runs as Java the items whose bits are set in native memory at {@code bitmap}, or all if that is 0. */
    static boolean runItems(BromoJob job, int first, int count, long bitmap) {
        int threads = Math.min(threads(), count);
        share(threads, new JavaWork(job, first, count, bitmap, Math.max(1, Math.min(4096, count / (64 * threads)))));
        return job.failure == null;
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

    /** Its value is the next item to take. */
    private static final class JavaWork extends AtomicLong implements Runnable {
        private final BromoJob job;
        private final int first;
        private final int count;
        private final long bitmap;
        private final int step;

        JavaWork(BromoJob job, int first, int count, long bitmap, int step) {
            this.job = job;
            this.first = first;
            this.count = count;
            this.bitmap = bitmap;
            this.step = step;
        }

        @Override
        public void run() {
            for (long start = getAndAdd(step); start < count && job.failure == null; start = getAndAdd(step)) {
                for (int offset = (int) start; offset < Math.min(count, start + step); offset++) {
                    boolean wanted = bitmap == 0
                            || (BromoClasses.UNSAFE.getInt(bitmap + 4L * (offset >> 5)) >> offset & 1) != 0;
                    if (wanted && !runItem(first + offset)) {
                        return;
                    }
                }
            }
        }

        private boolean runItem(int index) {
            try {
                job.item(index);
                return true;
            } catch (Throwable thrown) {
                return job.survives(index, thrown);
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
