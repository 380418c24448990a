package java.util.stream;

import java.lang.reflect.Array;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** Runs some stages of a stream and their end as jobs, and makes the result from those of the jobs. */
final class BromoEvaluation {
    /** Up to here, waking the pool takes longer than combining a fold's partial results. */
    private static final int FEW_PARTIALS = 4096;

    /** Set once {@link #run} succeeds. */
    Object result;

    private final BromoStream stream;
    private final BromoEnd end;
    private final BromoSource source;
    private final long size;

    /**
     * Gives an array that has been made already, so that the program's generator is not asked for it twice. Where a
     * source's parts have no known sizes, the JDK asks for an array for each as well.
     */
    @SuppressWarnings("serial")
    private static final class Made extends AtomicBoolean implements IntFunction<Object[]> {
        private final IntFunction<Object[]> generator;
        private final int length;
        private final Object[] array;

        Made(IntFunction<Object[]> generator, int length) {
            this.generator = generator;
            this.length = length;
            array = generator.apply(length);
        }

        @Override
        public Object[] apply(int wanted) {
            return wanted == length && !getAndSet(true) ? array : generator.apply(wanted);
        }
    }

    /** For a {@code forEach} that is only there to share out the items that a job has left. */
    private static final class Ignore implements Consumer<Object> {
        @Override
        public void accept(Object value) {}
    }

    /** Feeds one sink the results of one job after another, the first of which has run. */
    private final class InTurn extends BromoLeaves {
        private final BromoJob first;

        InTurn(BromoJob first) {
            super(end.pipeline, size);
            this.first = first;
        }

        @Override
        void leaf(long from, long limit, Sink<Object> sink) {
            long offset = 0;
            for (BromoJob job = first; job != null; job = next(offset, job.elements)) {
                job.deliver(0, job.count, BromoStages.wrap(end.tail, sink));
                offset += job.elements;
                if (offset == size || end.stopsEarly() && sink.cancellationRequested()) {
                    return;
                }
            }
            stream.leaveUntimed();
            new BromoMoving(stream, end, source, size, 0).leaf(offset, size, sink);
        }
    }

    BromoEvaluation(BromoStream stream, BromoEnd end, BromoSource source, long size) {
        this.stream = stream;
        this.end = end;
        this.source = source;
        this.size = size;
    }

    /** False if nothing has run. */
    boolean run(long leadNanos) {
        if (leadNanos > 0) {
            return move(0, leadNanos);
        }
        if (end.kind == BromoEnd.Kind.PREFIX) {
            BromoJob first = next(0, 0);
            result = first != null ? new InTurn(first).inSequence(end.op) : null;
            return first != null;
        }
        if (end.kind == BromoEnd.Kind.FOR_EACH || end.kind == BromoEnd.Kind.SEARCH) {
            return runUntilResult();
        }
        if (end.op == null && end.tail == null && !BromoStages.mayDrop(end.stages) && size <= BromoEnd.LARGEST_JOB) {
            return fillArray();
        }
        return end.jobSize(size, 0, 1) == size ? runAtOnce() : move(0, 0);
    }

    Object runOnJvm() {
        stream.leaveUntimed();
        return evaluate(new BromoMoving(stream, end, source, size, 0).stay(), true);
    }

    private Object evaluate(BromoLeaves leaves, boolean inParallel) {
        if (end.op == null) {
            return leaves.toNode(true, stream.generator);
        }
        return inParallel ? leaves.inParallel(end.op) : leaves.inSequence(end.op);
    }

    private boolean runs(BromoJob job) {
        int outcome = stream.execute(job, end.skipped > 0 ? BromoLayout.JOB_STEP : 0) & BromoLayout.RESULT_OUTCOME;
        stream.store = stream.store == BromoBridgeScope.store() ? stream.store : null;
        return outcome == BromoLayout.OUTCOME_RAN;
    }

    /** Runs a job from this offset on. Null if none of it ran. */
    private BromoJob next(long offset, int previous) {
        BromoJob job = end.job(source.skip(offset), end.jobSize(size - offset, previous, 1), stream.site(),
                stream.place());
        return runs(job) ? job : null;
    }

    /** Evaluates the elements from {@code offset} on with the JDK's tasks, whose leaves may move to the device. */
    private boolean move(long offset, long leadNanos) {
        stream.leaveScope();
        BromoMoving moving = new BromoMoving(stream, end, source.skip(offset), size - offset, leadNanos);
        result = evaluate(moving, true);
        if (moving.isMixed() && offset == 0) {
            moving.noteParts(stream.isTimed());
        }
        if (moving.isMixed() || offset > 0) {
            stream.leaveUntimed();
        }
        return true;
    }

    /** A {@code forEach} or a search goes on from one job to the next for as long as it has no result. */
    private boolean runUntilResult() {
        boolean searches = end.kind == BromoEnd.Kind.SEARCH;
        Object noResult = searches ? new BromoMoving(stream, end, source, 0, 0).inSequence(end.op) : null;
        int length = 0;
        for (long offset = 0; offset < size; offset += length) {
            BromoJob job = next(offset, length);
            if (job == null) {
                return offset > 0 && move(offset, 0);
            }
            length = job.elements;
            result = searches || job.left != null
                    ? evaluate(new BromoLeaves.Results(end, job), !searches && job.hasSeveralLeft()) : null;
            if (searches && !noResult.equals(result)) {
                break;
            }
        }
        return true;
    }

    /**
     * The position of the first element that makes one of these sinks ask to stop, or the size. Negative if kernels
     * cannot tell; nothing has then happened that the program could see.
     */
    long findFirst(Supplier<Sink<Object>> sinks) {
        int length = 0;
        for (long offset = 0; offset < size; offset += length) {
            length = (int) Math.min(size - offset, BromoRoom.has(2 * BromoEnd.searchSize(length))
                    ? BromoEnd.searchSize(length) : BromoEnd.searchSize(0));
            BromoSearch job = new BromoSearch(source.skip(offset), end.stages, length, sinks);
            int hit = runs(job) ? job.firstHit() : -1;
            if (hit < length) {
                return hit < 0 ? hit : offset + hit;
            }
        }
        return size;
    }

    private boolean runAtOnce() {
        BromoJob job = end.job(source, (int) size, stream.site(), stream.place());
        if (!runs(job)) {
            return false;
        }
        result = evaluate(new BromoLeaves.Results(end, job),
                !end.hasSmallResults() || job.count > FEW_PARTIALS || job.hasSeveralLeft());
        return true;
    }

    /** The items write straight into the stream's result. */
    private boolean fillArray() {
        StreamShape shape = end.pipeline.getOutputShape();
        Object array;
        if (shape == StreamShape.REFERENCE) {
            Made made = stream.generator instanceof Made earlier ? earlier : new Made(stream.generator, (int) size);
            stream.generator = made;
            array = made.array;
        } else {
            array = BromoValues.newArray(shape, (int) size);
        }
        if (array == null || Array.getLength(array) != size) {
            return stream.decline("its array generator gives the wrong length");
        }
        BromoJob job = new BromoValues(source, end.stages, (int) size, array, BromoValues.Use.AS_RESULT);
        if (!runs(job)) {
            return false;
        }
        if (job.hasSeveralLeft()) {
            new BromoLeaves.Results(end, job).inParallel(ignoringEnd());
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
