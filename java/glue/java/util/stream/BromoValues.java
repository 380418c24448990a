package java.util.stream;

import java.lang.reflect.Array;
import java.util.function.Supplier;

/** Keeps what the stages make of each element, for the stream's end to use on the JVM. */
class BromoValues extends BromoJob {
    /** An array of ints, longs, doubles or objects, with a place for each element. */
    final Object values;
    /** Which elements came through the stages; null if all do. */
    final boolean[] present;

    BromoValues(BromoSource source, BromoStages stages, int elements, Object values, boolean[] present) {
        super(source, stages, elements, source.origin, elements);
        this.values = values;
        this.present = present;
    }

    static Object newArray(StreamShape shape, int length) {
        if (shape == StreamShape.INT_VALUE) {
            return new int[length];
        }
        if (shape == StreamShape.LONG_VALUE) {
            return new long[length];
        }
        return shape == StreamShape.DOUBLE_VALUE ? new double[length] : new Object[length];
    }

    @SuppressWarnings("unchecked")
    static Node<Object> nodeOf(Object array) {
        if (array instanceof int[] ints) {
            return (Node<Object>) (Node<?>) Nodes.node(ints);
        }
        if (array instanceof long[] longs) {
            return (Node<Object>) (Node<?>) Nodes.node(longs);
        }
        return array instanceof double[] doubles ? (Node<Object>) (Node<?>) Nodes.node(doubles)
                : Nodes.node((Object[]) array);
    }

    @Override
    void item(int index) {
        source.push(index, BromoStages.wrap(stages, new Slot(this, index - first)));
    }

    /** The values that are present among the first {@code length}, in an array of just those. */
    final Object compacted(int length) {
        if (present == null) {
            return values;
        }
        int kept = 0;
        for (int i = 0; i < length; i++) {
            kept += present[i] ? 1 : 0;
        }
        Object result = Array.newInstance(values.getClass().getComponentType(), kept);
        for (int from = 0, to = 0; to < kept; from++) {
            if (values instanceof int[] ints) {
                ((int[]) result)[to] = ints[from];
            } else if (values instanceof long[] longs) {
                ((long[]) result)[to] = longs[from];
            } else if (values instanceof double[] doubles) {
                ((double[]) result)[to] = doubles[from];
            } else {
                ((Object[]) result)[to] = ((Object[]) values)[from];
            }
            to += present[from] ? 1 : 0;
        }
        return result;
    }

    /** Takes one element's value. */
    private static final class Slot implements Sink<Object> {
        private final BromoValues job;
        private final int position;

        Slot(BromoValues job, int position) {
            this.job = job;
            this.position = position;
        }

        private void filled() {
            if (job.present != null) {
                job.present[position] = true;
            }
        }

        @Override
        public void accept(int value) {
            ((int[]) job.values)[position] = value;
            filled();
        }

        @Override
        public void accept(long value) {
            ((long[]) job.values)[position] = value;
            filled();
        }

        @Override
        public void accept(double value) {
            ((double[]) job.values)[position] = value;
            filled();
        }

        @Override
        public void accept(Object value) {
            ((Object[]) job.values)[position] = value;
            filled();
        }
    }

    /**
     * Looks for the first element that comes through the stages, or that settles a match operation. An exception
     * counts only if it comes earlier, since the JVM might never have got that far.
     */
    static final class Search extends BromoValues {
        private final Supplier<Sink<Object>> matcher;
        private int failedAt = Integer.MAX_VALUE;
        private Throwable earliest;

        Search(BromoSource source, BromoStages stages, int elements, Object values, Supplier<Sink<Object>> matcher) {
            super(source, stages, elements, values, new boolean[elements]);
            this.matcher = matcher;
        }

        @Override
        void item(int index) {
            if (matcher == null) {
                super.item(index);
            } else {
                Sink<Object> sink = matcher.get();
                source.push(index, BromoStages.wrap(stages, sink));
                present[index - first] = sink.cancellationRequested();
            }
        }

        @Override
        synchronized void fail(int index, Throwable thrown) {
            if (index - first < failedAt) {
                failedAt = index - first;
                earliest = thrown;
            }
        }

        /** The position of the first hit, or -1. */
        int firstHit() {
            for (int i = 0; i < Math.min(elements, failedAt); i++) {
                if (present[i]) {
                    return i;
                }
            }
            if (earliest != null) {
                BromoClasses.UNSAFE.throwException(earliest);
            }
            return -1;
        }
    }
}
