package java.util.stream;

import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * Evaluates a stream's end with the JDK's own tasks, over a range of positions in place of the source. Only the leaves
 * differ: each gets its part of the range, and the sink that the JDK would have fed.
 */
abstract class BromoLeaves extends PipelineHelper<Object> {
    private final AbstractPipeline<?, Object, ?> pipeline;
    private final long size;

    /** The positions [from, end). Leaves take them whole, and tasks expect that to use them up. */
    private static final class Positions implements Spliterator<Object> {
        long from;
        final long end;

        Positions(long from, long end) {
            this.from = from;
            this.end = end;
        }

        @Override
        public Spliterator<Object> trySplit() {
            long first = from;
            from += (end - from) / 2;
            return from > first ? new Positions(first, from) : null;
        }

        @Override
        public long estimateSize() {
            return end - from;
        }

        @Override
        public int characteristics() {
            return ORDERED | SIZED | SUBSIZED;
        }

        @Override
        public boolean tryAdvance(Consumer<Object> action) {
            throw new UnsupportedOperationException("positions have no elements");
        }
    }

    BromoLeaves(AbstractPipeline<?, Object, ?> pipeline, long size) {
        this.pipeline = pipeline;
        this.size = size;
    }

    abstract void leaf(long from, long end, Sink<Object> sink);

    final Object inSequence(TerminalOp<Object, Object> op) {
        return op.evaluateSequential(this, new Positions(0, size));
    }

    final Object inParallel(TerminalOp<Object, Object> op) {
        return op.evaluateParallel(this, new Positions(0, size));
    }

    final Node<Object> toNode(boolean flatten, IntFunction<Object[]> generator) {
        return evaluate(new Positions(0, size), flatten, generator);
    }

    @Override
    final <I> Node<Object> evaluate(Spliterator<I> positions, boolean flatten, IntFunction<Object[]> generator) {
        return pipeline.evaluateToNode(this, positions, flatten, generator);
    }

    @Override
    @SuppressWarnings("unchecked")
    final <I> void copyInto(Sink<I> sink, Spliterator<I> positions) {
        Positions range = (Positions) positions;
        long from = range.from;
        sink.begin(exactOutputSizeIfKnown(range));
        range.from = range.end;
        leaf(from, range.end, (Sink<Object>) sink);
        sink.end();
    }

    @Override
    final <I> boolean copyIntoWithCancel(Sink<I> sink, Spliterator<I> positions) {
        copyInto(sink, positions);
        return sink.cancellationRequested();
    }

    @Override
    final <I, S extends Sink<Object>> S wrapAndCopyInto(S sink, Spliterator<I> positions) {
        copyInto(wrapSink(sink), positions);
        return sink;
    }

    /** The stages are the leaves' business. */
    @Override
    @SuppressWarnings("unchecked")
    final <I> Sink<I> wrapSink(Sink<Object> sink) {
        return (Sink<I>) sink;
    }

    @Override
    final <I> Spliterator<Object> wrapSpliterator(Spliterator<I> positions) {
        throw new UnsupportedOperationException("only stateful stages ask for this");
    }

    @Override
    final StreamShape getSourceShape() {
        return StreamShape.REFERENCE;
    }

    @Override
    final int getStreamAndOpFlags() {
        return pipeline.getStreamAndOpFlags();
    }

    @Override
    final <I> long exactOutputSizeIfKnown(Spliterator<I> positions) {
        return pipeline.exactOutputSizeIfKnown(positions);
    }

    @Override
    final Node.Builder<Object> makeNodeBuilder(long exactSize, IntFunction<Object[]> generator) {
        return pipeline.makeNodeBuilder(exactSize, generator);
    }

    /** The results of a job that has run. */
    static final class Results extends BromoLeaves {
        private final BromoStages tail;
        private final BromoJob job;

        Results(BromoEnd end, BromoJob job) {
            super(end.pipeline, job.count);
            tail = end.tail;
            this.job = job;
        }

        @Override
        void leaf(long from, long end, Sink<Object> sink) {
            job.deliver((int) from, (int) end, BromoStages.wrap(tail, sink));
        }
    }
}
