package java.util.stream;

import java.util.stream.ReduceOps.AccumulatingSink;

/** A reduction. Each item folds some elements into one of the JDK's own sinks, and the host combines those in order. */
abstract class BromoFold extends BromoJob {
    private static final int LONGEST_SPAN = 4096;
    /** As wide as the widest vector, and a multiple of a warp. */
    private static final int WIDTH = 64;

    /** Elements for each item. */
    final int span;
    private final ReduceOps.ReduceOp op;
    private final Object[] partials;

    private BromoFold(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, int span,
            int count) {
        super(source, stages, elements, 0, count);
        this.op = op;
        this.span = span;
        partials = new Object[count];
    }

    static BromoFold of(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, int wantedItems,
            boolean anyOrder) {
        int span = Math.min(LONGEST_SPAN, (elements - 1) / wantedItems + 1);
        return anyOrder ? new Interleaved(source, stages, elements, op, span)
                : new Ordered(source, stages, elements, op, span);
    }

    final void fold(int item, int start, int end, int step) {
        // Never true, but it shows the compiler that an item cannot avoid its stages.
        if (start >= end) {
            throw new IllegalArgumentException();
        }
        AccumulatingSink<Object, Object> partial = op.makeSink();
        partial.begin(-1);
        Sink<Object> sink = BromoStages.wrap(stages, partial);
        for (int offset = start; offset < end; offset += step) {
            source.push(source.origin + distinct(offset), sink);
        }
        partials[item] = partial;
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
            ((AccumulatingSink<Object, Object>) sink).combine((AccumulatingSink<Object, Object>) partials[item]);
            partials[item] = null;
        }
    }

    /** Each item takes a run of elements, so any associative function will do. */
    private static final class Ordered extends BromoFold {
        Ordered(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, int span) {
            super(source, stages, elements, op, span, (elements - 1) / span + 1);
        }

        @Override
        void item(int index) {
            fold(index, index * span, Math.min(elements, index * span + span), 1);
        }
    }

    /** Neighbouring items take neighbouring elements, which vectorises and coalesces. */
    private static final class Interleaved extends BromoFold {
        Interleaved(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, int span) {
            super(source, stages, elements, op, span,
                    elements / (WIDTH * span) * WIDTH + Math.min(WIDTH, elements % (WIDTH * span)));
        }

        @Override
        void item(int index) {
            int block = index / WIDTH * (WIDTH * span);
            fold(index, block + index % WIDTH, Math.min(elements, block + WIDTH * span), WIDTH);
        }
    }
}
