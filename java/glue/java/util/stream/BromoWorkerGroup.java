package java.util.stream;

import java.util.concurrent.RecursiveAction;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * The pool threads that help one launching thread. A launch shares out many short pieces of work, and waking a thread
 * takes longer than most of them, so a member that has finished one spins for a moment in case another follows.
 */
final class BromoWorkerGroup {
    private static final ThreadLocal<BromoWorkerGroup> GROUPS = new ThreadLocal<>();
    /** Within a launch, long enough to outlast a short kernel. */
    private static final long SPIN_IN_LAUNCH_NANOS = 1_000_000;
    private static final long SPIN_NANOS = 50_000;

    private final Thread leader = Thread.currentThread();
    /** Those that have been forked, whether or not they have started. */
    private final AtomicInteger members = new AtomicInteger();
    private volatile int wanted;
    private volatile Shift shift;
    private volatile boolean inLaunch;
    /** When the latest shift began. */
    private volatile long ledAt;

    /** One piece of work. Its value is the number of members at it. */
    @SuppressWarnings("serial")
    private static final class Shift extends AtomicInteger {
        final AtomicInteger seats;
        Runnable work;
        volatile boolean leaderSleeps;

        Shift(Runnable work, int seats) {
            this.work = work;
            this.seats = new AtomicInteger(seats);
        }
    }

    /** A pool thread's time in the group. */
    @SuppressWarnings("serial")
    private final class Member extends RecursiveAction {
        @Override
        protected void compute() {
            try {
                if (Thread.currentThread() != leader) {
                    // Members that start late would otherwise keep replacing each other for ever.
                    if (System.nanoTime() - ledAt < SPIN_IN_LAUNCH_NANOS || hasSeats()) {
                        recruit();
                    }
                    serve();
                }
            } finally {
                members.decrementAndGet();
            }
            // The leader may have counted on this member just as it gave up.
            if (hasSeats() && Thread.currentThread() != leader) {
                recruit();
            }
        }
    }

    private static BromoWorkerGroup ofThisThread() {
        BromoWorkerGroup group = GROUPS.get();
        if (group == null) {
            group = new BromoWorkerGroup();
            GROUPS.set(group);
        }
        return group;
    }

    static void endLaunch() {
        BromoWorkerGroup group = GROUPS.get();
        if (group != null) {
            group.inLaunch = false;
        }
    }

    private boolean hasSeats() {
        Shift current = shift;
        return current != null && current.seats.get() > 0;
    }

    static boolean awaitsMembers(Thread thread) {
        return LockSupport.getBlocker(thread) instanceof Shift;
    }

    /** Each member wakes two more, which is quicker than one thread waking all. */
    private void recruit() {
        for (int i = 0; i < 2; i++) {
            Member member = new Member();
            int count = members.get();
            while (count < wanted && !members.compareAndSet(count, count + 1)) {
                count = members.get();
            }
            if (count >= wanted) {
                return;
            }
            member.fork();
        }
    }

    private void serve() {
        Shift served = null;
        for (long idleSince = System.nanoTime(); true; Thread.onSpinWait()) {
            Shift current = shift;
            if (current != null && current != served) {
                served = current;
                if (take(current)) {
                    idleSince = System.nanoTime();
                }
            } else if (System.nanoTime() - idleSince > (inLaunch ? SPIN_IN_LAUNCH_NANOS : SPIN_NANOS)) {
                return;
            }
        }
    }

    private boolean take(Shift current) {
        current.incrementAndGet();
        boolean seated = current.seats.getAndDecrement() > 0;
        try {
            if (seated) {
                current.work.run();
            }
        } finally {
            if (current.decrementAndGet() == 0 && current.leaderSleeps) {
                LockSupport.unpark(leader);
            }
        }
        return seated;
    }

    /** The work takes what is left to do until nothing is, so any number of threads can finish it. */
    static void share(int threads, Runnable work) {
        if (threads <= 1) {
            work.run();
            return;
        }
        BromoWorkerGroup group = ofThisThread();
        (group.shift == null ? group : new BromoWorkerGroup()).lead(threads - 1, work);
    }

    private void lead(int helpers, Runnable work) {
        Shift current = new Shift(work, helpers);
        wanted = helpers;
        ledAt = System.nanoTime();
        inLaunch = GROUPS.get() == this;
        shift = current;
        try {
            try {
                recruit();
            } finally {
                work.run();
            }
        } finally {
            current.seats.set(0);
            awaitMembers(current);
            current.work = null;
            shift = null;
        }
    }

    private static void awaitMembers(Shift current) {
        boolean interrupted = false;
        for (long start = System.nanoTime(); current.get() > 0; Thread.onSpinWait()) {
            if (current.leaderSleeps) {
                interrupted |= Thread.interrupted();
                LockSupport.park(current);
            } else if (System.nanoTime() - start > SPIN_IN_LAUNCH_NANOS) {
                current.leaderSleeps = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
