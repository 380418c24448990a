package java.util.stream;

import java.util.Spliterator;
import java.util.function.Supplier;
import java.util.stream.BromoCollectors.State;

/** Some stages of a stream and what they end in, with the kind of job that serves them. */
final class BromoEnd {
    enum Kind {
        FOR_EACH, FOLD, SEARCH,
        /** The JVM passes the stages' values to the end. */
        VALUES,
        /** Likewise to a stateful stage, in order and for as long as that wants more. */
        PREFIX,
    }

    static final int LARGEST_JOB = 1 << 30;
    private static final int FIRST_SEARCH = 1 << 13;
    private static final int LARGEST_SEARCH = 1 << 24;
    private static final int SEARCH_GROWTH = 8;
    /** A value, its mark, and its bit if it is left. */
    private static final int BYTES_PER_VALUE = 10;
    /** The bits of the items that are left then take a quarter of the room at most. */
    private static final int ITEMS_PER_BYTE = 2;
    /** A container may be large, so a thread has only enough of them for its lanes. */
    private static final int CONTAINERS_PER_THREAD = 16;
    /** A stream with more elements than this is taken to do little with each, so that lanes would not pay. */
    private static final int MANY_ELEMENTS = 1 << 21;
    private static final int TABLES_PER_THREAD = 2;
    private static final int CONTAINERS_FOR_A_GPU = 2048;

    final AbstractPipeline<?, Object, ?> pipeline;
    /** Null if the stream ends in an array. */
    final TerminalOp<Object, Object> op;
    /** How many of the pipeline's stages have been run already. */
    final int skipped;
    /** The rest of them; those of the rest that a job runs; and those that the JVM runs after it. */
    final BromoStages all;
    final BromoStages stages;
    final BromoStages tail;
    final Kind kind;
    /** Of a fold. */
    private final State state;
    private final StreamShape shape;

    /** A job runs the stages after number {@code skipped}, up to number {@code last}. */
    BromoEnd(BromoSite site, AbstractPipeline<?, Object, ?> pipeline, TerminalOp<Object, Object> op, int skipped,
            int last) {
        this.pipeline = pipeline;
        this.op = op;
        this.skipped = skipped;
        int count = BromoStages.count(pipeline);
        all = BromoStages.of(pipeline, count - skipped);
        stages = last == count ? all : BromoStages.of(BromoStages.numbered(pipeline, last), last - skipped);
        tail = BromoStages.of(pipeline, count - last);
        shape = BromoStages.numbered(pipeline, last).getOutputShape();
        int failures = site.division.endFailures();
        if (op instanceof ReduceOps.ReduceOp && site.state == null) {
            site.state = BromoCollectors.stateOf(op);
        }
        // A table that does not suit the keys gives way to the collector's own map.
        boolean hasFallen = site.state == State.TABLE && failures > 0;
        state = hasFallen ? State.CONTAINER : site.state;
        if (op instanceof BromoStateful) {
            kind = Kind.PREFIX;
        } else if (tail != null || failures > (hasFallen ? 1 : 0)) {
            kind = Kind.VALUES;
        } else if (isUnorderedForEach(op)) {
            kind = Kind.FOR_EACH;
        } else if (op instanceof ReduceOps.ReduceOp) {
            kind = state == State.COLLECTION ? Kind.VALUES : Kind.FOLD;
        } else {
            kind = stopsEarly() ? Kind.SEARCH : Kind.VALUES;
        }
    }

    private static boolean isUnorderedForEach(TerminalOp<Object, Object> op) {
        return op instanceof ForEachOps.ForEachOp && op.getOpFlags() == StreamOpFlag.NOT_ORDERED;
    }

    /** Whether a kernel could leave the JVM none of the program's code to run. */
    static boolean needsNoJvm(TerminalOp<Object, Object> op) {
        return isUnorderedForEach(op) || op instanceof ReduceOps.ReduceOp && BromoCollectors.hasOnlyOwnFunctions(op);
    }

    boolean stopsEarly() {
        return op != null && StreamOpFlag.SHORT_CIRCUIT.isKnown(op.getOpFlags());
    }

    /** Whether a position among these elements tells which values a stateful stage keeps. */
    boolean isSearchable(Spliterator<?> elements) {
        return tail == null && !BromoStages.mayMultiply(stages) && elements.hasCharacteristics(Spliterator.SUBSIZED)
                && elements.hasCharacteristics(Spliterator.ORDERED);
    }

    /** Whether the program's code in the end runs in kernels. */
    boolean isCompiled() {
        return tail == null && (op == null || kind != Kind.VALUES && kind != Kind.PREFIX);
    }

    /** Whether a job's items are runs of elements, each with a partial result. */
    boolean folds() {
        return kind == Kind.FOLD || kind != Kind.FOR_EACH && BromoStages.mayMultiply(stages);
    }

    /** Whether the JVM can combine a job's results faster than it could wake the pool. */
    boolean hasSmallResults() {
        return kind == Kind.FOLD && state == State.SMALL;
    }

    /** A sum of doubles, which has a container, may be split anywhere but must keep its order. */
    private boolean foldsInAnyOrder() {
        return BromoCollectors.hasOnlyOwnFunctions(op)
                && (shape != StreamShape.DOUBLE_VALUE || BromoCollectors.supplierIn(op) == null);
    }

    /** Why no job can serve it; or null. {@code sourceHasWork}: its source runs stages of its own. */
    String obstacle(boolean sourceHasWork) {
        if (stopsEarly() && BromoStages.mayMultiply(stages)) {
            return "flatMap and mapMulti do not compile before a search or a limit";
        }
        if (stopsEarly() && kind == Kind.VALUES) {
            return "it is a search, and a part of it does not compile";
        }
        boolean hasWork = isCompiled() && (op == null || op.getClass().getNestHost() != FindOps.class);
        if (hasWork || sourceHasWork || op instanceof BromoStateful stateful && stateful.hasPredicate()
                || (tail != null ? BromoStages.callProgram(stages) : stages != null)) {
            return null;
        }
        return BromoStages.previous(pipeline) != null && all == null
                ? "its stages end in one that needs every element, such as sorted, skip or limit"
                : "all its work is in its end, which runs in order or fills a container";
    }

    /** A search starts with a small job, so that an early hit costs little. {@code previous} is 0 at first. */
    static long searchSize(int previous) {
        return Math.min(LARGEST_SEARCH, Math.max(FIRST_SEARCH, (long) SEARCH_GROWTH * previous));
    }

    /** How many of {@code remaining} elements the next job should take, if {@code sharers} such jobs may exist. */
    int jobSize(long remaining, int previous, int sharers) {
        long wanted = Math.min(remaining, stopsEarly() ? searchSize(previous) : LARGEST_JOB);
        long bytes = kind == Kind.VALUES || kind == Kind.PREFIX ? wanted * BYTES_PER_VALUE
                : kind == Kind.SEARCH ? 2 * wanted : wanted / ITEMS_PER_BYTE;
        if (BromoRoom.isSmall(bytes)) {
            return (int) wanted;
        }
        return (int) Math.min(wanted, Math.max(FIRST_SEARCH, (double) wanted * BromoRoom.bytes() / sharers / bytes));
    }

    private BromoJob fold(BromoSource source, int elements, long site, int place) {
        int items = BromoNative.foldItems(site, place, BromoPool.threads(), elements);
        if (kind != Kind.FOLD) {
            return BromoFold.ofContainers(source, stages, elements, null,
                    new BromoExpansion(BromoValues.newArray(shape, 0)), Math.max(items, CONTAINERS_FOR_A_GPU));
        }
        if (state == State.SMALL) {
            return BromoFold.of(source, stages, elements, (ReduceOps.ReduceOp) op, items, foldsInAnyOrder());
        }
        // Each table may have every key, and the JVM must merge them all.
        int each = state == State.TABLE && elements > MANY_ELEMENTS ? TABLES_PER_THREAD : CONTAINERS_PER_THREAD;
        return BromoFold.ofContainers(source, stages, elements, (ReduceOps.ReduceOp) op,
                state == State.TABLE ? BromoCollectors.tableFor(op) : null,
                place == BromoLayout.PLACE_CPU ? each * BromoPool.threads() : CONTAINERS_FOR_A_GPU);
    }

    @SuppressWarnings("unchecked")
    BromoJob job(BromoSource source, int elements, long site, int place) {
        if (kind == Kind.FOR_EACH) {
            return new BromoJob.ForEach(source, stages, elements, (Sink<Object>) op);
        }
        if (folds()) {
            return fold(source, elements, site, place);
        }
        if (kind == Kind.SEARCH) {
            return new BromoSearch(source, stages, elements, (Supplier<Sink<Object>>) BromoCollectors.supplierIn(op));
        }
        return new BromoValues(source, stages, elements, BromoValues.newArray(shape, elements),
                stopsEarly() ? BromoValues.Use.SOME : op == null && tail == null ? BromoValues.Use.IN_ARRAY
                : BromoValues.Use.IN_TURN);
    }
}
