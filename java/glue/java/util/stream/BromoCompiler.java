package java.util.stream;

import java.lang.ref.SoftReference;

/**
 * The threads that run the compiler, and the queue that all sites share. A thread ends when the queue is empty. Streams
 * that run on one, in a class loader for example, are not offloaded.
 */
final class BromoCompiler extends Thread {
    /** The compiler recurses deeply. */
    private static final long STACK_BYTES = 256L << 20;
    private static final long LONG_BLOCKED_NANOS = 200_000_000;
    /** Two, so that one long compilation does not hold up all others. Its lock guards the queue too. */
    private static final BromoCompiler[] THREADS =
            new BromoCompiler[Math.min(4, Math.max(2, Runtime.getRuntime().availableProcessors() / 4))];

    private static Task queue;

    private final int slot;
    private Task task;
    /** When it was first seen to wait, in an unbroken run of such sightings; 0 if it was last seen to run. */
    private long blockedSince;

    /** A call of a C function. It may outlast its stream, whose objects the program may then need the room of. */
    private static final class Task extends SoftReference<BromoHeap> {
        /** The heap again, if a launch waits for the kernel. */
        final BromoHeap awaited;
        final long function;
        final long context;
        final int first;
        final int count;
        Task next;

        Task(BromoHeap heap, long function, long context, boolean isAwaited) {
            super(heap);
            awaited = isAwaited ? heap : null;
            this.function = function;
            this.context = context;
            first = heap.job.first;
            count = heap.job.count;
        }
    }

    private BromoCompiler(int slot, Task task) {
        super(null, null, "Bromo compiler", STACK_BYTES, false);
        this.slot = slot;
        this.task = task;
        setDaemon(true);
    }

    /** If this throws, the function will not be called. */
    static void add(BromoHeap heap, long function, long context, boolean isUrgent) {
        Task added = new Task(heap, function, context, isUrgent);
        synchronized (THREADS) {
            for (int slot = 0; slot < THREADS.length; slot++) {
                if (THREADS[slot] == null) {
                    BromoCompiler thread = new BromoCompiler(slot, added);
                    thread.start();
                    THREADS[slot] = thread;
                    return;
                }
            }
            if (isUrgent || queue == null) {
                added.next = queue;
                queue = added;
                return;
            }
            Task last = queue;
            while (last.next != null) {
                last = last.next;
            }
            last.next = added;
        }
    }

    /** Whether there are threads, and all have long been waiting. One that runs may hold what the others wait for. */
    static boolean isBlocked() {
        long now = System.nanoTime();
        int threads = 0;
        int blocked = 0;
        synchronized (THREADS) {
            for (BromoCompiler thread : THREADS) {
                threads += thread != null ? 1 : 0;
                blocked += thread != null && thread.hasLongWaited(now) ? 1 : 0;
            }
        }
        return threads > 0 && blocked == threads;
    }

    private boolean hasLongWaited(long now) {
        boolean works = getState() == State.RUNNABLE || BromoWorkerGroup.awaitsMembers(this);
        blockedSince = works ? 0 : blockedSince != 0 ? blockedSince : now;
        return !works && now - blockedSince > LONG_BLOCKED_NANOS;
    }

    @Override
    public void run() {
        while (task != null) {
            BromoNative.compile(task.function, task.context, task.get(), task.first, task.count);
            synchronized (THREADS) {
                task = queue;
                queue = task != null ? task.next : null;
                THREADS[slot] = task != null ? this : null;
                blockedSince = 0;
            }
        }
    }
}
