package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** A {@code limit}, {@code skip}, {@code takeWhile} or {@code dropWhile}, as the end of the stages before it. */
final class BromoStateful implements TerminalOp<Object, Object> {
    final AbstractPipeline<Object, Object, ?> stage;
    private final IntFunction<Object[]> generator;

    /** Makes sinks that ask to stop at the first element for which the stage's predicate fails. */
    private static final class Failures implements Supplier<Sink<Object>> {
        private final AbstractPipeline<Object, Object, ?> stage;
        /** Null for {@code takeWhile}, so that a kernel knows which it is. */
        private final Object dropper;

        Failures(AbstractPipeline<Object, Object, ?> stage, boolean drops) {
            this.stage = stage;
            dropper = drops ? stage : null;
        }

        @Override
        public Sink<Object> get() {
            return stage.opWrapSink(0, new Receiver(dropper != null));
        }
    }

    /** Is given only elements that are kept. */
    private static final class Receiver implements Sink<Object> {
        private final boolean stopsAtFirst;
        private boolean hasReceived;

        Receiver(boolean stopsAtFirst) {
            this.stopsAtFirst = stopsAtFirst;
        }

        @Override
        public void accept(int value) {
            hasReceived = true;
        }

        @Override
        public void accept(long value) {
            hasReceived = true;
        }

        @Override
        public void accept(double value) {
            hasReceived = true;
        }

        @Override
        public void accept(Object value) {
            hasReceived = true;
        }

        @Override
        public boolean cancellationRequested() {
            return stopsAtFirst && hasReceived;
        }
    }

    @SuppressWarnings("unchecked")
    BromoStateful(AbstractPipeline<?, Object, ?> stage, IntFunction<Object[]> generator) {
        this.stage = (AbstractPipeline<Object, Object, ?>) stage;
        this.generator = generator;
    }

    boolean hasPredicate() {
        return stage.getClass().getNestHost() == WhileOps.class;
    }

    /** Whether it keeps the start of the stream, and not all of the rest. */
    boolean stopsEarly() {
        return (stage.sourceOrOpFlags & StreamOpFlag.IS_SHORT_CIRCUIT) != 0;
    }

    Supplier<Sink<Object>> failures() {
        return new Failures(stage, !stopsEarly());
    }

    @Override
    public int getOpFlags() {
        return stopsEarly() ? StreamOpFlag.IS_SHORT_CIRCUIT : 0;
    }

    @Override
    public <I> Object evaluateParallel(PipelineHelper<Object> helper, Spliterator<I> elements) {
        return stage.opEvaluateParallel(helper, elements, generator);
    }

    @Override
    public <I> Object evaluateSequential(PipelineHelper<Object> helper, Spliterator<I> elements) {
        Node.Builder<Object> kept = helper.makeNodeBuilder(-1, generator);
        helper.wrapAndCopyInto(stage.opWrapSink(helper.getStreamAndOpFlags(), kept), elements);
        return kept.build();
    }
}
