package dev.bromo;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.BromoAccelerator;

/** Dispatches the kernels of one {@link Accelerator#compute}, on the thread that called that. */
public final class ComputeContext {
    private static final int MOST_FUSED = 4;

    private final Accelerator accelerator;
    private final Thread thread = Thread.currentThread();
    private final boolean mayDefer;
    private final int mode;
    /** Kernels that wait to be fused with the next, and their sites. They share a range. */
    private final List<Kernel> waiting = new ArrayList<>();
    private final List<Object> waitingSites = new ArrayList<>();
    private Range waitingRange;
    private boolean ended;
    private boolean dispatched;

    /** Two kernels as one. */
    private record Fused(Kernel first, Kernel second) implements Kernel {
        @Override
        public void run(KernelContext kc) {
            first.run(kc);
            second.run(kc);
        }
    }

    /** With {@code mayDefer}, only a buffer can tell the host code when a kernel ran. */
    ComputeContext(Accelerator accelerator, boolean mayDefer, int mode) {
        this.accelerator = accelerator;
        this.mayDefer = mayDefer;
        this.mode = mode;
    }

    /**
     * Runs the kernel for each item of the range, after all earlier dispatches. The host code sees its results as soon
     * as it looks. What an item throws is thrown from here, from a later dispatch, or from the compute; other items may
     * have run.
     *
     * @throws KernelException if the kernel cannot be compiled, or only some items of a group reach a barrier
     */
    public void dispatch(Range range, Kernel kernel) {
        Objects.requireNonNull(range, "range");
        Objects.requireNonNull(kernel, "kernel");
        if (ended || Thread.currentThread() != thread) {
            throw new IllegalStateException("a ComputeContext is only for its own compute, and that compute's thread");
        }
        dispatched = true;
        Object site = accelerator.siteOf(kernel);
        boolean defers = mayDefer && range.dimensions == 1 && !range.isGrouped();
        if (!defers || waiting.size() == MOST_FUSED || !waiting.isEmpty() && waitingRange.sizeX != range.sizeX) {
            runDeferred();
        }
        if (defers) {
            waiting.add(kernel);
            waitingSites.add(site);
            waitingRange = range;
            accelerator.defers = true;
        } else {
            accelerator.launch(site, range, kernel, mode);
        }
    }

    /** Runs as many of the kernels from {@code first} on as will fuse, and gives how many that was. */
    private int runFused(int first) {
        for (int count = waiting.size() - first; count > 1; count--) {
            Kernel fused = waiting.get(first);
            Object site = waitingSites.get(first);
            for (int i = first + 1; i < first + count; i++) {
                fused = new Fused(fused, waiting.get(i));
                site = BromoAccelerator.site(site, waiting.get(i).getClass());
            }
            if (!BromoAccelerator.isRefused(site)
                && accelerator.launch(site, waitingRange, fused, mode | BromoAccelerator.FUSED)) {
                return count;
            }
        }
        accelerator.launch(waitingSites.get(first), waitingRange, waiting.get(first), mode);
        return 1;
    }

    void runDeferred() {
        if (Thread.currentThread() != thread || !accelerator.defers) {
            return;
        }
        accelerator.defers = false;
        try {
            for (int done = 0; done < waiting.size();) {
                done += runFused(done);
            }
        } finally {
            waiting.clear();
            waitingSites.clear();
        }
    }

    boolean hasDispatched() {
        return dispatched;
    }

    void end() {
        ended = true;
        runDeferred();
    }
}
