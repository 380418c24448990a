package java.util.stream;

import java.lang.reflect.Array;
import java.util.Spliterator;
import java.util.function.IntFunction;

/** One evaluation of a parallel pipeline, up to its end or to a stateful stage. */
final class BromoStream extends BromoLaunch {
    /** A reference in the list, and as much again while it is made. */
    private static final int BYTES_PER_LISTED = 16;

    /** Set once {@link #offload} succeeds. */
    Object result;
    /** Makes the array, if the stream ends in one. The JVM must use this one if it evaluates the stream. */
    IntFunction<Object[]> generator;

    private final AbstractPipeline<?, Object, ?> pipeline;
    private final Spliterator<Object> elements;
    /** Null if the stream ends in an array. */
    private final TerminalOp<Object, Object> op;
    private BromoSource source;
    /** The part of the stream whose jobs are running. */
    private BromoEnd running;

    private BromoStream(BromoSite site, AbstractPipeline<?, Object, ?> pipeline, Spliterator<Object> elements,
            long size, TerminalOp<Object, Object> op, IntFunction<Object[]> generator) {
        super(site, size);
        this.pipeline = pipeline;
        this.elements = elements;
        this.op = op;
        this.generator = generator;
    }

    /** Null if there is nothing to run. */
    @SuppressWarnings("unchecked")
    static BromoStream of(PipelineHelper<Object> helper, Spliterator<Object> elements, TerminalOp<Object, Object> op,
            IntFunction<Object[]> generator) {
        if (Thread.currentThread() instanceof BromoCompiler) {
            return null;
        }
        long size = BromoSource.sizeOf(elements);
        if (size == 0 || size > 0 && isCount(op) && helper.exactOutputSizeIfKnown(elements) >= 0) {
            return null;
        }
        AbstractPipeline<?, Object, ?> pipeline = (AbstractPipeline<?, Object, ?>) helper;
        if (isOnlyFind(pipeline, elements, op)) {
            BromoBridgeScope.release();
            return null;
        }
        BromoSite site = BromoSite.of(pipeline, elements, op instanceof BromoStateful stateful ? stateful.stage : op);
        boolean isNew = site.isNew();
        if (site.address() == 0) {
            BromoBridgeScope.release();
            return null;
        }
        BromoStream stream = new BromoStream(site, pipeline, elements, size, op, generator);
        if (isNew) {
            stream.report();
        }
        return stream;
    }

    private static boolean isCount(TerminalOp<Object, Object> op) {
        return op instanceof ReduceOps.ReduceOp reduction && reduction.makeSink() instanceof ReduceOps.CountingSink;
    }

    /** Whether all the work was in the stages up to a stateful one, which have a site of their own. */
    private static boolean isOnlyFind(AbstractPipeline<?, ?, ?> pipeline, Spliterator<?> elements, Object op) {
        return BromoStages.count(pipeline) == 0 && BromoStages.previous(pipeline) != null && op != null
                && op.getClass().getNestHost() == FindOps.class && !BromoDerivedSource.hasWork(elements);
    }

    private void report() {
        if (BromoNative.isReporting()) {
            BromoDivision division = site.division;
            site.reported = division;
            BromoEnd last = hasSecondPart(division) ? secondPart(division) : firstPart(pipeline, op, division);
            BromoNative.noteStages(site(), BromoStageNames.of(last, division));
            if (division == BromoDivision.NONE && obstacle(last) != null) {
                decline(obstacle(last));
            }
        }
    }

    /** The stages before the first that does not compile. */
    private BromoEnd firstPart(AbstractPipeline<?, Object, ?> last, TerminalOp<Object, Object> end,
            BromoDivision division) {
        return new BromoEnd(site, last, end, 0, division.first() > 0 ? division.first() - 1 : BromoStages.count(last));
    }

    /** Those after the last that does not. */
    private BromoEnd secondPart(BromoDivision division) {
        return new BromoEnd(site, pipeline, op, division.last(), BromoStages.count(pipeline));
    }

    /**
     * The JVM's stages then run for all elements before the later ones run for any. Only numbers may wait so long: an
     * object may be one that its thread reuses.
     */
    private boolean hasSecondPart(BromoDivision division) {
        if (division.first() == 0 || op instanceof BromoStateful || size() > BromoEnd.LARGEST_JOB
                || BromoStages.numbered(pipeline, division.last()).getOutputShape() == StreamShape.REFERENCE) {
            return false;
        }
        BromoEnd part = secondPart(division);
        return !part.stopsEarly() && (BromoStages.callProgram(part.stages) || part.kind == BromoEnd.Kind.FOR_EACH);
    }

    private String obstacle(BromoEnd end) {
        return size() == Long.MAX_VALUE && !end.stopsEarly() ? "it has no end"
                : end.obstacle(end.skipped == 0 && BromoDerivedSource.hasWork(elements));
    }

    @Override
    void noteObstacle(BromoJob job, int stage) {
        // The sinks of other streams would be counted too.
        boolean isCounted = stage == BromoLayout.STAGE_OF_END
                || !BromoStages.mayMultiply(BromoStages.of(pipeline)) && !BromoDerivedSource.hasWork(elements);
        if (isCounted && (stage != BromoLayout.STAGE_OF_END || op != null && running.isCompiled())) {
            site.division = site.division.with(stage == BromoLayout.STAGE_OF_END ? stage : running.skipped + stage);
            report();
        }
    }

    /** False if nothing has run, and the JVM is to evaluate the stream. */
    boolean offload() {
        site.reviewDivision();
        store = BromoBridgeScope.store();
        if (store != null && (!BromoEnd.needsNoJvm(op) || site.division != BromoDivision.NONE
                || store.isCrowdingHeap())) {
            leaveScope();
        }
        boolean offloaded = false;
        try {
            offloaded = size() >= 0 ? tryDevices()
                    : decline("its source, a " + elements.getClass().getName() + ", has no elements by index");
            if (!offloaded && source != null) {
                source.giveBack();
            }
            return offloaded;
        } finally {
            if (!offloaded && store != null) {
                leaveScope();
                restartClock();
            }
        }
    }

    void leaveScope() {
        BromoBridgeScope.release();
        store = null;
    }

    @Override
    boolean canMove() {
        return BromoSource.isCheapToStart(elements) && site.division == BromoDivision.NONE
                && !(op instanceof BromoStateful stateful
                && (stateful.hasPredicate() || pipeline.exactOutputSizeIfKnown(elements) >= 0));
    }

    @Override
    boolean evaluate(long leadNanos) {
        for (BromoDivision division = site.division; true; division = site.division) {
            if (hasSecondPart(division) ? runInParts(division) : runWhole(division, leadNanos)) {
                if (site.reported != site.division) {
                    report();
                }
                return true;
            }
            if (site.division == division) {
                return false;
            }
            leaveScope();
        }
    }

    private boolean findSource() {
        if (source == null && BromoDerivedSource.needsListing(elements) && !BromoRoom.has(size() * BYTES_PER_LISTED)) {
            return decline("the heap has no room to list its elements");
        }
        source = source != null ? source : BromoSource.of(elements, size());
        return source != null || decline("its collection changed while it was listed");
    }

    /** Leaves the result in {@link #result}. */
    private boolean run(BromoEnd end, BromoSource from, long count, long leadNanos) {
        running = end;
        BromoEvaluation evaluation = new BromoEvaluation(this, end, from, count);
        boolean ran = evaluation.run(leadNanos);
        result = evaluation.result;
        return ran;
    }

    private boolean runWhole(BromoDivision division, long leadNanos) {
        BromoEnd end = firstPart(pipeline, op, division);
        if (obstacle(end) != null) {
            // Otherwise the report has the reason that divided it, which says more.
            return division == BromoDivision.NONE && decline(obstacle(end));
        }
        if (!findSource()) {
            return false;
        }
        if (op instanceof BromoStateful stateful && stateful.hasPredicate() && end.isSearchable(elements)) {
            return runWhile(end, stateful);
        }
        if (!run(end, source, size(), leadNanos)) {
            return false;
        }
        BromoDerivedSource.checkUnchanged(elements);
        return true;
    }

    /** A search finds where the predicate first fails. The elements on one side of that are a stream of their own. */
    private boolean runWhile(BromoEnd end, BromoStateful stateful) {
        running = end;
        long failure = new BromoEvaluation(this, end, source, size()).findFirst(stateful.failures());
        if (failure < 0) {
            return false;
        }
        source.giveBack();
        Spliterator<Object> kept = BromoDerivedSource.slice(pipeline.getSourceShape(), elements,
                stateful.stopsEarly() ? 0 : failure, stateful.stopsEarly() ? failure : size());
        result = BromoHook.evaluateToNode(pipeline, pipeline, kept, true, generator);
        return true;
    }

    private boolean runInParts(BromoDivision division) {
        AbstractPipeline<?, Object, ?> middle = BromoStages.numbered(pipeline, division.last());
        BromoEnd second = secondPart(division);
        running = second;
        BromoSource model = new BromoSource.Elements(BromoValues.newArray(middle.getOutputShape(), 1), 0);
        if (!BromoRoom.has(size() * BYTES_PER_LISTED) || !compile(second.job(model, 1, site(), place()))
                || site.division != division) {
            return false;
        }
        BromoEnd first = firstPart(middle, null, division);
        boolean ran = obstacle(first) == null && findSource() && run(first, source, size(), 0);
        if (ran) {
            BromoDerivedSource.checkUnchanged(elements);
        } else if (source != null) {
            source.giveBack();
        }
        Object values = ((Node.OfPrimitive<?, ?, ?, ?, ?>) (ran ? result
                : middle.evaluateToNode(middle, elements, true, null))).asPrimitiveArray();
        BromoSource made = new BromoSource.Elements(values, 0);
        if (Array.getLength(values) == 0 || !run(second, made, Array.getLength(values), 0)) {
            result = new BromoEvaluation(this, second, made, Array.getLength(values)).runOnJvm();
        }
        return true;
    }
}
