package java.util.stream;

/** Keeps what the stages make of each element, for the stream's end to use on the JVM. */
final class BromoValues extends BromoJob {
    /** An array of ints, longs, doubles or objects, with a place for each element. */
    private final Object values;
    /** Which elements came through the stages; null if all do. */
    private final boolean[] present;
    private final Use use;

    /** What becomes of the values. */
    enum Use {
        /** They are the stream's result as they stand, so there is nothing to pass on. */
        AS_RESULT,
        /** The order in which they are made cannot be seen. */
        IN_ARRAY,
        /** The JVM would pass each on before it made the next, so it may not make one out of turn. */
        IN_TURN,
        /** Likewise, but the end may stop wanting them. */
        SOME,
    }

    BromoValues(BromoSource source, BromoStages stages, int elements, Object values, Use use) {
        super(source, stages, elements, source.origin, elements);
        this.values = values;
        this.use = use;
        present = use == Use.SOME || BromoStages.mayDrop(stages) ? new boolean[elements] : null;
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

    @Override
    int flags() {
        return use == Use.SOME ? BromoLayout.JOB_RUNS_AHEAD : use == Use.IN_TURN ? 0 : BromoLayout.JOB_MAY_PROBE;
    }

    @Override
    void pass(int from, int end, Sink<Object> sink) {
        BromoSource made = new BromoSource.Elements(values, 0);
        boolean isResult = use == Use.AS_RESULT;
        Sink<Object> stopper = use == Use.SOME ? sink : null;
        for (int at = from; at < end && (stopper == null || !stopper.cancellationRequested());) {
            int left = nextLeft(at, end);
            for (; !isResult && at < left; at++) {
                if (present == null || present[at]) {
                    made.push(at, sink);
                    if (stopper != null && stopper.cancellationRequested()) {
                        return;
                    }
                }
            }
            at = nextDone(left, end);
            if (at > left) {
                source.skip(left).pushFirst(at - left,
                        BromoStages.wrap(stages, isResult ? new Filler(this, left) : sink), stopper);
            }
        }
    }

    /** Takes the values of consecutive elements. */
    private static final class Filler implements Sink<Object> {
        private final BromoValues job;
        private int position;

        Filler(BromoValues job, int position) {
            this.job = job;
            this.position = position;
        }

        @Override
        public void accept(int value) {
            new Slot(job, position++).accept(value);
        }

        @Override
        public void accept(long value) {
            new Slot(job, position++).accept(value);
        }

        @Override
        public void accept(double value) {
            new Slot(job, position++).accept(value);
        }

        @Override
        public void accept(Object value) {
            new Slot(job, position++).accept(value);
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
