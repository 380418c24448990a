package java.util.stream;

import java.util.Set;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.locks.LockSupport;

/** Tells whether the caller is the only thread that runs the program's code (src/runtime/ordering.h). */
final class BromoThreads {
    private static final Set<String> JVMS_OWN = Set.of("Reference Handler", "Finalizer", "Signal Dispatcher",
            "Notification Thread", "Attach Listener", "Common-Cleaner");
    /** A pool that did not come to rest is not waited for again until this many times as long has passed. */
    private static final int BACK_OFF = 20;

    private static volatile long busyUntil = System.nanoTime();

    private BromoThreads() {}

    private static Thread[] all() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        for (Thread[] threads = new Thread[64]; true; threads = new Thread[2 * threads.length]) {
            if (root.enumerate(threads) < threads.length) {
                return threads;
            }
        }
    }

    private static boolean runsNoProgram(Thread thread) {
        return thread instanceof BromoCompiler || thread instanceof BromoSampler
                || thread.getName().equals("DestroyJavaVM")
                || thread.isDaemon() && JVMS_OWN.contains(thread.getName());
    }

    /** Null if there are threads other than the JVM's own, Bromo's, and those of the common pool. */
    private static Boolean isPoolAtRest() {
        ForkJoinPool pool = ForkJoinPool.commonPool();
        // A task that waits does not keep the pool from being quiescent, but it is not parked on the pool.
        boolean isAtRest = pool.isQuiescent();
        for (Thread thread : all()) {
            if (thread instanceof ForkJoinWorkerThread worker && worker.getPool() == pool) {
                isAtRest &= LockSupport.getBlocker(worker) == pool;
            } else if (thread != null && thread != Thread.currentThread() && !runsNoProgram(thread)) {
                return null;
            }
        }
        return isAtRest;
    }

    /** The common pool's threads take a moment to stop after a stream, and get up to {@code patienceNanos} for it. */
    static boolean isAlone(long patienceNanos) {
        if (Thread.currentThread() instanceof ForkJoinWorkerThread) {
            return false;
        }
        BromoWorkerGroup.endLaunch();
        for (long start = System.nanoTime(), now = start; true; now = System.nanoTime()) {
            Boolean isAtRest = isPoolAtRest();
            if (isAtRest == null || isAtRest || start - busyUntil < 0) {
                return isAtRest != null && isAtRest;
            }
            if (now - start > patienceNanos) {
                busyUntil = now + BACK_OFF * patienceNanos;
                return false;
            }
            Thread.yield();
        }
    }
}
