package java.util.stream;

import java.util.function.IntConsumer;

/**
 * Up to 2^30 of a stream's elements, as items that may run in any order. {@link #item} is the root of every kernel.
 * Positions count items from {@link #first}.
 */
abstract class BromoJob {
    final BromoSource source;
    final BromoStages stages;
    final int elements;
    /** The items are [first, first + count). */
    final int first;
    final int count;
    /** Once the job has run: a bit for each position that is left for the JVM, or null if none is. Set from C. */
    int[] left;
    /** The position that the executor last asked the JVM to run. Set from C. */
    int probe;
    /** The address of its site, once a device has run some of it; otherwise 0. */
    private long site;

    BromoJob(BromoSource source, BromoStages stages, int elements, int first, int count) {
        this.source = source;
        this.stages = stages;
        this.elements = elements;
        this.first = first;
        this.count = count;
    }

    abstract void item(int index);

    /** The job that a kernel for later launches should be made for. */
    BromoJob forCompiler() {
        return this;
    }

    /** What the executor must know of this kind of job. */
    int flags() {
        return BromoLayout.JOB_MAY_PROBE;
    }

    /**
     * Passes the results of positions [from, end) to a sink of the stream's end, in order. It runs the items that are
     * left as it comes to them.
     */
    void pass(int from, int end, Sink<Object> sink) {
        for (int at = nextLeft(from, end); at < end; at = nextLeft(at + 1, end)) {
            item(first + at);
        }
    }

    /** Calls {@link #pass}, and counts what the JVM ran. An exception is taken to come from the first such item. */
    final void deliver(int from, int end, Sink<Object> sink) {
        int at = nextLeft(from, end);
        int handedBack = at < end ? 1 : 0;
        try {
            pass(from, end, sink);
            handedBack = 0;
            for (int stop; at < end; at = nextLeft(stop, end)) {
                stop = nextDone(at, end);
                handedBack += stop - at;
            }
        } finally {
            noteHandedBack(handedBack);
        }
    }

    private void noteHandedBack(int items) {
        if (site != 0 && items > 0) {
            BromoNative.noteHandedBack(site, (long) items * elements / count);
        }
    }

    final boolean isLeft(int position) {
        return left != null && (left[position >> 5] >> position & 1) != 0;
    }

    /** The first position in [from, end) that is left; {@code end} if there is none. */
    final int nextLeft(int from, int end) {
        return left == null ? end : next(from, end, 0);
    }

    /** Likewise, the first that is not. */
    final int nextDone(int from, int end) {
        return left == null ? from : next(from, end, -1);
    }

    private int next(int from, int end, int flip) {
        for (int at = from; at < end; at = (at | 31) + 1) {
            int bits = (left[at >> 5] ^ flip) >>> at;
            if (bits != 0) {
                return Math.min(end, at + Integer.numberOfTrailingZeros(bits));
            }
        }
        return end;
    }

    final boolean hasSeveralLeft() {
        return nextLeft(nextLeft(0, count) + 1, count) < count;
    }

    /**
     * Runs what it can on a device, and gives a result as {@link BromoNative#execute} does, but never a probe. If some
     * items have run and others are left, the store's arrays are home again. Its stream has {@code whole} elements.
     */
    final int execute(long address, int place, long whole, BromoStore store, int flags) {
        BromoStore kept = store;
        int seen = 0;
        for (int probes = 0; true; probes++) {
            int history = (probes > 0 ? BromoLayout.JOB_PROBED : 0) | (site != 0 ? BromoLayout.JOB_COUNTED : 0);
            int result = BromoNative.execute(address, place, new BromoHeap(this, kept), first, count, elements, whole,
                    left, BromoPool.threads(), kept != null ? kept.use() : 0, flags | flags() | history);
            int outcome = result & BromoLayout.RESULT_OUTCOME;
            seen = seen & (1 << BromoLayout.RESULT_STAGE_SHIFT) - 1 | result & ~BromoLayout.RESULT_OUTCOME;
            site = (seen & BromoLayout.RESULT_ON_DEVICE) != 0 ? address : 0;
            if (kept != null && left != null) {
                kept = kept.yieldToJvm();
            }
            if (outcome != BromoLayout.OUTCOME_PROBE) {
                noteHandedBack(probes);
                return seen | (probes > 0 ? BromoLayout.OUTCOME_RAN : outcome);
            }
            left[probe >> 5] &= ~(1 << probe);
            item(first + probe);
        }
    }

    /** Tells the compiler that no other item passes this value. */
    static int distinct(int value) {
        return value;
    }

    /** True in a kernel. */
    static boolean isCompiled() {
        return false;
    }

    /** In a kernel, hands the item back for this reason, which must be a literal. */
    static void requireJvm(String why) {}

    /** A kernel compiles only if the difference is the same for every value. */
    static int constantStep(int next, int value) {
        return next - value;
    }

    static long constantStep(long next, long value) {
        return next - value;
    }

    /** Stands for {@code isParallel} in kernels, where a nested stream runs within its item. */
    static boolean innerIsParallel() {
        return false;
    }

    /** {@code forEach}. */
    static final class ForEach extends BromoJob {
        private final Sink<Object> action;

        ForEach(BromoSource source, BromoStages stages, int elements, Sink<Object> action) {
            super(source, stages, elements, source.origin, elements);
            this.action = action;
        }

        @Override
        void item(int index) {
            source.push(index, BromoStages.wrap(stages, action));
        }

        @Override
        void pass(int from, int end, Sink<Object> sink) {
            for (int at = nextLeft(from, end), stop; at < end; at = nextLeft(stop, end)) {
                stop = nextDone(at, end);
                source.skip(at).pushFirst(stop - at, BromoStages.wrap(stages, action), null);
            }
        }
    }

    /** An explicit kernel. */
    static final class Items extends BromoJob {
        private final IntConsumer body;

        Items(IntConsumer body, int first, int count) {
            super(null, null, count, first, count);
            this.body = body;
        }

        @Override
        void item(int index) {
            body.accept(index);
        }
    }
}
