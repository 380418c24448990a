package dev.bromo;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/**
 * A group as plain Java. Its lanes take turns, in order, from one barrier to the next, so a debugger sees one at a
 * time. A lane needs a thread of its own only if the kernel has a barrier.
 */
final class Group {
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(null, work, "Bromo lane", 1 << 20, false);
        thread.setDaemon(true);
        return thread;
    });
    private static final StackWalker STACK = StackWalker.getInstance();

    private final Box box;
    private final int item;
    private final int size;
    private final Thread[] threads;
    /** By lane: the barriers that it has reached, and the shared arrays that it has asked for. */
    private final int[] barriers;
    private final int[] arraysTaken;
    private final boolean[] finished;
    private final List<Object> arrays = new ArrayList<>();
    private final int[] exchange;
    private Throwable failure;
    /** Everything above belongs to the lane whose turn it is; to the caller of run() once all have finished. */
    private volatile int turn;

    /** Unwinds the lanes that wait when another has failed. */
    private static final class Abandoned extends Error {
        private static final long serialVersionUID = 1;

        Abandoned() {
            super(null, null, false, false);
        }
    }

    Group(Box box, int item) {
        this.box = box;
        this.item = item;
        size = box.groupSize();
        threads = new Thread[size];
        barriers = new int[size];
        arraysTaken = new int[size];
        finished = new boolean[size];
        exchange = new int[size];
    }

    /** Gives the user's frame, in the words of the compiler's messages. */
    static String caller() {
        return STACK.walk(frames -> frames.filter(frame -> !frame.getClassName().startsWith("dev.bromo.")).findFirst())
            .map(frame -> ", in " + frame.getClassName() + "." + frame.getMethodName() + " (" + frame.getFileName()
                + ":" + frame.getLineNumber() + ")")
            .orElse("");
    }

    void run() {
        runFrom(0);
        if (barriers[0] > 0) {
            awaitTurn(size);
        }
        if (failure != null) {
            rethrow(failure);
        }
    }

    @SuppressWarnings("unchecked")
    static <T extends Throwable> void rethrow(Throwable thrown) throws T {
        throw (T) thrown;
    }

    /** Runs a lane; and the later ones too, if it meets no barrier. */
    private void runFrom(int first) {
        for (int lane = first; lane < size; lane++) {
            threads[lane] = Thread.currentThread();
            try {
                if (failure == null) {
                    box.kernel.run(new KernelContext(box, item, lane, this));
                }
            } catch (Throwable thrown) {
                failure = failure != null ? failure : thrown;
            }
            finished[lane] = true;
            if (barriers[0] > 0) {
                passTurn(lane);
                return;
            }
        }
    }

    private void passTurn(int lane) {
        for (int step = 1; step <= size; step++) {
            int next = (lane + step) % size;
            if (!finished[next] && (threads[next] != null || failure == null)) {
                Thread waiting = threads[next];
                turn = next;
                if (waiting != null) {
                    LockSupport.unpark(waiting);
                    return;
                }
                try {
                    THREADS.execute(() -> runFrom(next));
                    return;
                } catch (OutOfMemoryError noThread) {
                    failure = noThread;
                }
            }
        }
        turn = size;
        LockSupport.unpark(threads[0]);
    }

    private void awaitTurn(int lane) {
        boolean interrupted = false;
        while (turn != lane) {
            LockSupport.park(this);
            interrupted |= Thread.interrupted();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    void barrier(int lane) {
        int reached = ++barriers[lane];
        if (lane == 0 || barriers[0] == reached) {
            passTurn(lane);
            awaitTurn(lane);
        }
        if (failure != null) {
            throw new Abandoned();
        }
        for (int other = 0; other < (lane == 0 ? size : 1); other++) {
            if (barriers[other] < reached) {
                throw new KernelException("only some items of a group reach a barrier" + caller());
            }
        }
    }

    Object shared(int lane, Object like, int length) {
        int index = arraysTaken[lane]++;
        if (index == arrays.size()) {
            arrays.add(Array.newInstance(like.getClass().getComponentType(), length));
        }
        Object array = arrays.get(index);
        if (array.getClass() != like.getClass() || Array.getLength(array) != length) {
            throw new KernelException("the items of a group ask for different shared arrays" + caller());
        }
        return array;
    }

    int shuffle(int lane, int value, int source) {
        exchange[lane] = value;
        barrier(lane);
        int found = exchange[source];
        barrier(lane);
        return found;
    }
}
