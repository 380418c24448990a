package java.util.stream;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** One evaluation of a parallel pipeline: places it, runs its jobs, and makes the stream's result from theirs. */
final class BromoLaunch {
    /** Up to here, waking the pool takes longer than combining a fold's partial results. */
    private static final int FEW_PARTIALS = 4096;
    /** A reference in the list, and as much again while it is made. */
    private static final int BYTES_PER_LISTED = 16;

    /** Set once {@link #offload} succeeds. */
    Object result;
    /** Makes the array, if the stream ends in one. The JVM must use this one if it evaluates the stream. */
    IntFunction<Object[]> generator;

    private final BromoSite site;
    private final AbstractPipeline<?, Object, ?> pipeline;
    private final Spliterator<Object> elements;
    private final long size;
    /** Null if the stream ends in an array. */
    private final TerminalOp<Object, Object> op;
    /** Null unless the arrays may stay on a device afterwards. */
    private BromoStore store;
    private BromoSource source;
    private BromoEnd end;
    private int place;
    // The leaves of a moving stream may set these two at once, but only ever to one value.
    private int ranOn = BromoLayout.PLACE_JVM;
    private boolean isUntimed;
    private long startTime;
    private long nanos = -1;

    /** Gives an array that has been made already, so that the program's generator is not asked twice. */
    private static final class Made implements IntFunction<Object[]> {
        private final Object[] array;

        Made(Object[] array) {
            this.array = array;
        }

        @Override
        public Object[] apply(int length) {
            return array;
        }
    }

    /** For a {@code forEach} that is only there to share out the items that a job has left. */
    private static final class Ignore implements Consumer<Object> {
        @Override
        public void accept(Object value) {}
    }

    private BromoLaunch(BromoSite site, AbstractPipeline<?, Object, ?> pipeline, Spliterator<Object> elements,
            long size, TerminalOp<Object, Object> op, IntFunction<Object[]> generator) {
        this.site = site;
        this.pipeline = pipeline;
        this.elements = elements;
        this.size = size;
        this.op = op;
        this.generator = generator;
    }

    /** Null if there is nothing to run. */
    @SuppressWarnings("unchecked")
    static BromoLaunch of(PipelineHelper<Object> helper, Spliterator<Object> elements, TerminalOp<Object, Object> op,
            IntFunction<Object[]> generator) {
        if (Thread.currentThread() instanceof BromoCompiler) {
            return null;
        }
        long size = BromoSource.sizeOf(elements);
        if (size == 0 || size > 0 && isCount(op) && helper.exactOutputSizeIfKnown(elements) >= 0) {
            return null;
        }
        AbstractPipeline<?, Object, ?> pipeline = (AbstractPipeline<?, Object, ?>) helper;
        BromoSite site = BromoSite.of(pipeline, elements, op);
        if (site.address(pipeline, op) == 0) {
            BromoBridgeScope.release();
            return null;
        }
        return new BromoLaunch(site, pipeline, elements, size, op, generator);
    }

    private static boolean isCount(TerminalOp<Object, Object> op) {
        return op instanceof ReduceOps.ReduceOp reduction && reduction.makeSink() instanceof ReduceOps.CountingSink;
    }

    long site() {
        return site.address();
    }

    long size() {
        return size;
    }

    int place() {
        return place;
    }

    boolean decline(String why) {
        site.decline(why);
        return false;
    }

    /** False if nothing has run, and the JVM is to evaluate the stream. */
    boolean offload() {
        store = BromoBridgeScope.store();
        if (store != null && (!BromoEnd.needsNoJvm(op) || store.isCrowdingHeap())) {
            leaveScope();
        }
        boolean offloaded = false;
        try {
            offloaded = tryDevices();
            return offloaded;
        } finally {
            if (!offloaded && store != null) {
                leaveScope();
                startTime = System.nanoTime();
            }
        }
    }

    private void leaveScope() {
        BromoBridgeScope.release();
        store = null;
    }

    private boolean tryDevices() {
        if (size < 0) {
            return decline("its source, a " + elements.getClass().getName() + ", has no elements by index");
        }
        // A device that turns out to need a kernel first is not chosen again.
        for (int tried = BromoLayout.PLACE_JVM; true; tried = place) {
            long choice = BromoNative.choose(site(), size, BromoSource.isCheapToStart(elements),
                    tried != BromoLayout.PLACE_JVM, store != null ? store.residency : 0);
            place = (int) (choice % BromoLayout.PLACE_COUNT);
            startTime = System.nanoTime();
            long leadNanos = choice / BromoLayout.PLACE_COUNT;
            if (place == BromoLayout.PLACE_JVM || place == tried && leadNanos == 0 || end == null && !prepare()) {
                return false;
            }
            if (evaluate(leadNanos)) {
                BromoSource.checkUnchanged(elements);
                return true;
            }
            if (tried != BromoLayout.PLACE_JVM) {
                startTime = System.nanoTime();
                return false;
            }
        }
    }

    Object finish(Object value) {
        nanos = size < 0 || isUntimed ? -1 : System.nanoTime() - startTime;
        return value;
    }

    void count() {
        if (end != null) {
            BromoWorkerGroup.endLaunch();
        }
        BromoNative.noteRun(site(), ranOn, size, nanos);
        Reference.reachabilityFence(site);
    }

    private boolean prepare() {
        end = new BromoEnd(pipeline, op);
        if (end.obstacle() != null) {
            return decline(end.obstacle());
        }
        if (BromoSource.mustBeListed(elements) && !BromoRoom.has(size * BYTES_PER_LISTED)) {
            return decline("the heap has no room to list its elements");
        }
        source = BromoSource.of(elements);
        return source != null || decline("its collection changed while it was listed");
    }

    private boolean evaluate(long leadNanos) {
        if (leadNanos > 0) {
            return move(0, leadNanos);
        }
        return end.kind == BromoEnd.Kind.FOR_EACH || end.kind == BromoEnd.Kind.SEARCH ? runInTurn()
                : op == null && !BromoStages.mayDrop(end.stages) && size <= BromoEnd.LARGEST_JOB ? fillArray()
                : end.jobSize(size, 0, 1) == size ? runAtOnce() : move(0, 0);
    }

    /** Gives a result as {@link BromoJob#execute} does. */
    int execute(BromoJob job, int flags) {
        int found;
        BromoPool.beginLaunch();
        try {
            found = job.execute(site(), place, size, store, flags);
        } finally {
            BromoPool.endLaunch();
        }
        if ((found & BromoLayout.RESULT_ON_DEVICE) != 0) {
            ranOn = place;
            site.forgetDecline();
        }
        if ((found & BromoLayout.RESULT_UNTIMED) != 0) {
            isUntimed = true;
        }
        return found;
    }

    private boolean runs(BromoJob job) {
        int outcome = execute(job, 0) & BromoLayout.RESULT_OUTCOME;
        store = store == BromoBridgeScope.store() ? store : null;
        return outcome == BromoLayout.OUTCOME_RAN;
    }

    /** Evaluates the elements from {@code offset} on with the JDK's tasks, whose leaves may move to the device. */
    private boolean move(long offset, long leadNanos) {
        leaveScope();
        BromoMoving moving = new BromoMoving(this, end, source.skip(offset), size - offset, leadNanos);
        result = op != null ? moving.inParallel(op) : moving.toNode(true, generator);
        if (moving.isMixed() && offset == 0) {
            moving.noteParts(!isUntimed);
        }
        isUntimed |= moving.isMixed() || offset > 0;
        return true;
    }

    /** A {@code forEach} or a search goes on from one job to the next for as long as it has no result. */
    private boolean runInTurn() {
        boolean searches = end.kind == BromoEnd.Kind.SEARCH;
        Object noResult = searches ? new BromoMoving(this, end, source, 0, 0).inSequence(op) : null;
        int length = 0;
        for (long offset = 0; offset < size; offset += length) {
            length = end.jobSize(size - offset, length, 1);
            BromoJob job = end.job(source.skip(offset), length, site(), place);
            if (!runs(job)) {
                return offset > 0 && move(offset, 0);
            }
            result = searches || job.left != null ? deliver(job, !searches && job.hasSeveralLeft()) : null;
            if (searches && !noResult.equals(result)) {
                break;
            }
        }
        return true;
    }

    private Object deliver(BromoJob job, boolean inParallel) {
        BromoLeaves results = new BromoLeaves.Results(pipeline, job);
        if (op == null) {
            return results.toNode(true, generator);
        }
        return inParallel ? results.inParallel(op) : results.inSequence(op);
    }

    private boolean runAtOnce() {
        BromoJob job = end.job(source, (int) size, site(), place);
        if (!runs(job)) {
            return false;
        }
        result = deliver(job, end.kind != BromoEnd.Kind.FOLD || job.count > FEW_PARTIALS || job.hasSeveralLeft());
        return true;
    }

    /** The items write straight into the stream's result. */
    private boolean fillArray() {
        StreamShape shape = pipeline.getOutputShape();
        if (shape == StreamShape.REFERENCE) {
            generator = new Made(generator.apply((int) size));
        }
        Object array = shape == StreamShape.REFERENCE ? generator.apply(0) : BromoValues.newArray(shape, (int) size);
        if (array == null || Array.getLength(array) != size) {
            return decline("its array generator gives the wrong length");
        }
        BromoJob job = BromoValues.filling(array, source, end.stages);
        if (!runs(job)) {
            return false;
        }
        if (job.hasSeveralLeft()) {
            new BromoLeaves.Results(pipeline, job).inParallel(ignoringEnd());
        } else {
            job.deliver(0, job.count, null);
        }
        result = BromoValues.nodeOf(array);
        return true;
    }

    @SuppressWarnings("unchecked")
    private static TerminalOp<Object, Object> ignoringEnd() {
        return (TerminalOp<Object, Object>) (TerminalOp<Object, ?>) ForEachOps.makeRef(new Ignore(), false);
    }
}
