package java.util.stream;

import java.util.stream.ReduceOps.AccumulatingSink;

/** A reduction. Each item folds some elements into one of the JDK's own sinks, and the host combines those in order. */
abstract class BromoFold extends BromoJob {
    private static final int LONGEST_SPAN = 4096;
    /** As wide as the widest vector, and a multiple of a warp. */
    private static final int WIDTH = 64;

    /** Null if the stream's end is no reduction. */
    final ReduceOps.ReduceOp op;
    /** Unless null, kernels fold into sinks like this one in place of the JDK's. */
    final BromoPartial model;
    final Object[] partials;

    BromoFold(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, BromoPartial model,
            int count) {
        super(source, stages, elements, 0, count);
        this.op = op;
        this.model = model;
        partials = new Object[count];
    }

    /** With no wanted items, groups of threads combine the parts. */
    static BromoFold of(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, int wantedItems,
            boolean anyOrder) {
        if (wantedItems == 0) {
            return BromoGroupFold.of(source, stages, elements, op, anyOrder);
        }
        int span = Math.min(LONGEST_SPAN, (elements - 1) / wantedItems + 1);
        return anyOrder ? new Interleaved(source, stages, elements, op, span)
                : new Ordered(source, stages, elements, op, null, span);
    }

    /** For sinks that may be large, so that there must be no more than are wanted. */
    static BromoFold ofContainers(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op,
            BromoPartial model, int wantedItems) {
        return new Ordered(source, stages, elements, op, model, (elements - 1) / wantedItems + 1);
    }

    final AccumulatingSink<Object, Object> newSink() {
        if (model != null && (op == null || isCompiled())) {
            return model.another();
        }
        AccumulatingSink<Object, Object> sink = op.makeSink();
        sink.begin(-1);
        return sink;
    }

    final AccumulatingSink<Object, Object> fold(int start, int end, int step) {
        // Never true, but it shows the compiler that an item cannot avoid its stages.
        if (start >= end) {
            throw new IllegalArgumentException();
        }
        AccumulatingSink<Object, Object> partial = newSink();
        Sink<Object> sink = BromoStages.wrap(stages, partial);
        for (int offset = start; offset < end; offset += step) {
            source.push(source.origin + distinct(offset), sink);
        }
        return partial;
    }

    @Override
    final int flags() {
        return BromoLayout.JOB_MAY_PROBE | BromoLayout.JOB_HAS_RESULTS;
    }

    @Override
    @SuppressWarnings("unchecked")
    final void pass(int from, int end, Sink<Object> sink) {
        for (int item = from; item < end; item++) {
            if (isLeft(item)) {
                item(item);
            }
            if (partials[item] instanceof BromoPartial own) {
                own.passTo(sink, op);
            } else {
                ((AccumulatingSink<Object, Object>) sink).combine((AccumulatingSink<Object, Object>) partials[item]);
            }
            partials[item] = null;
        }
    }

    /** Each item takes a run of elements, so any associative function will do. */
    private static final class Ordered extends BromoFold {
        /** Elements for each item. */
        private final int span;

        Ordered(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, BromoPartial model,
                int span) {
            super(source, stages, elements, op, model, (elements - 1) / span + 1);
            this.span = span;
        }

        @Override
        void item(int index) {
            partials[index] = fold(index * span, Math.min(elements, index * span + span), 1);
        }
    }

    /** Neighbouring items take neighbouring elements, which vectorises and coalesces. */
    private static final class Interleaved extends BromoFold {
        private final int span;

        Interleaved(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, int span) {
            super(source, stages, elements, op, null,
                    elements / (WIDTH * span) * WIDTH + Math.min(WIDTH, elements % (WIDTH * span)));
            this.span = span;
        }

        @Override
        void item(int index) {
            int block = index / WIDTH * (WIDTH * span);
            partials[index] = fold(block + index % WIDTH, Math.min(elements, block + WIDTH * span), WIDTH);
        }
    }
}
