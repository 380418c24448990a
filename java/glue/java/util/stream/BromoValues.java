package java.util.stream;

import java.lang.reflect.Array;

/** Keeps what the stages make of each element, for the stream's end to use on the JVM. */
class BromoValues extends BromoJob {
    /** An array of ints, longs, doubles or objects, with a place for each element. */
    private final Object values;
    /** Which elements came through the stages; null if all do. */
    private final boolean[] present;
    /** Unless it does, the JVM would pass each value on before it made the next, so it may not make one out of turn. */
    private final boolean endsInArray;

    BromoValues(BromoSource source, BromoStages stages, int elements, Object values, boolean drops,
            boolean endsInArray) {
        super(source, stages, elements, source.origin, elements);
        this.values = values;
        this.endsInArray = endsInArray;
        present = drops ? new boolean[elements] : null;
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
    final void item(int index) {
        source.push(index, BromoStages.wrap(stages, new Slot(this, index - first)));
    }

    @Override
    final int flags() {
        return endsInArray ? BromoLayout.JOB_MAY_PROBE : 0;
    }

    @Override
    void pass(int from, int end, Sink<Object> sink) {
        Sink<Object> wrapped = left != null ? BromoStages.wrap(stages, sink) : null;
        BromoSource made = new BromoSource.Elements(values, 0);
        for (int at = from; at < end; at++) {
            for (int stop = nextLeft(at, end); at < stop; at++) {
                if (present == null || present[at]) {
                    made.push(at, sink);
                }
            }
            if (at < end) {
                source.push(first + at, wrapped);
            }
        }
    }

    /** Its values are the stream's result as they stand, so there is nothing to pass on. */
    static final class Whole extends BromoValues {
        Whole(BromoSource source, BromoStages stages, Object values) {
            super(source, stages, Array.getLength(values), values, false, true);
        }

        @Override
        void pass(int from, int end, Sink<Object> sink) {
            runLeft(from, end);
        }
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
}
