package java.util.stream;

import java.util.function.Supplier;

/** What a stream ends in, and the kind of job that serves it. */
final class BromoEnd {
    enum Kind { FOR_EACH, FOLD, SEARCH, VALUES }

    static final int LARGEST_JOB = 1 << 30;
    private static final int FIRST_SEARCH = 1 << 13;
    private static final int LARGEST_SEARCH = 1 << 24;
    private static final int SEARCH_GROWTH = 8;
    /** A value, its mark, and its bit if it is left. */
    private static final int BYTES_PER_VALUE = 10;
    /** The bits of the items that are left then take a quarter of the room at most. */
    private static final int ITEMS_PER_BYTE = 2;

    final AbstractPipeline<?, Object, ?> pipeline;
    /** Null if the stream ends in an array. */
    final TerminalOp<Object, Object> op;
    final BromoStages stages;
    final Kind kind;

    BromoEnd(AbstractPipeline<?, Object, ?> pipeline, TerminalOp<Object, Object> op) {
        this.pipeline = pipeline;
        this.op = op;
        stages = BromoStages.of(pipeline);
        if (isUnorderedForEach(op)) {
            kind = Kind.FOR_EACH;
        } else if (op instanceof ReduceOps.ReduceOp && (hasOnlyOwnFunctions(op) || hasSmallState(supplier()))) {
            kind = Kind.FOLD;
        } else {
            kind = op != null && StreamOpFlag.SHORT_CIRCUIT.isKnown(op.getOpFlags()) ? Kind.SEARCH : Kind.VALUES;
        }
    }

    private static boolean isUnorderedForEach(TerminalOp<Object, Object> op) {
        return op instanceof ForEachOps.ForEachOp && op.getOpFlags() == StreamOpFlag.NOT_ORDERED;
    }

    /** Whether a kernel leaves the JVM none of the program's code to run. */
    static boolean needsNoJvm(TerminalOp<Object, Object> op) {
        return isUnorderedForEach(op) || op instanceof ReduceOps.ReduceOp && hasOnlyOwnFunctions(op);
    }

    /** True for sum, min, max, count, average and summaryStatistics. */
    private static boolean hasOnlyOwnFunctions(TerminalOp<Object, Object> op) {
        for (long offset : BromoClasses.functionFields(op.getClass())) {
            Object function = BromoClasses.UNSAFE.getReference(op, offset);
            Class<?> host = function == null ? null : function.getClass().getNestHost();
            if (host != IntPipeline.class && host != LongPipeline.class && host != DoublePipeline.class) {
                return false;
            }
        }
        return true;
    }

    /** What makes a collector's containers, or a search's sinks. */
    private Supplier<?> supplier() {
        for (long offset : BromoClasses.functionFields(op.getClass())) {
            if (BromoClasses.UNSAFE.getReference(op, offset) instanceof Supplier<?> found) {
                return found;
            }
        }
        return null;
    }

    /** True without a container, and for the collectors that keep a few numbers: summing, averaging and the like. */
    private static boolean hasSmallState(Supplier<?> containers) {
        if (containers == null) {
            return true;
        }
        // A supplier that captures something may call the user's code.
        Class<?> type = containers.getClass();
        if (type.getNestHost() != Collectors.class || BromoClasses.declaredFields(type).length > 0) {
            return false;
        }
        Object container = containers.get();
        return container.getClass().isArray() || container.getClass().getName().endsWith("SummaryStatistics");
    }

    /** A sum of doubles, which has a container, may be split anywhere but must keep its order. */
    private boolean foldsInAnyOrder() {
        return hasOnlyOwnFunctions(op) && (pipeline.getOutputShape() != StreamShape.DOUBLE_VALUE || supplier() == null);
    }

    /** Why no job can serve it; or null. */
    String obstacle() {
        if (kind != Kind.FOR_EACH && kind != Kind.FOLD && BromoStages.mayMultiply(stages)) {
            return "flatMap and mapMulti compile only before forEach or a reduction";
        }
        boolean endsOnJvm = op != null && (kind == Kind.VALUES || op.getClass().getNestHost() == FindOps.class);
        if (stages != null || !endsOnJvm) {
            return null;
        }
        return BromoStages.previous(pipeline) != null
                ? "its stages end in one that needs every element, such as sorted, skip or limit"
                : "all its work is in its end, which runs in order or fills a container";
    }

    /**
     * How many of {@code remaining} elements the next job should take, if {@code sharers} such jobs may exist at once.
     * Searches start small, so that an early hit costs little; {@code previous} is 0 for the first.
     */
    int jobSize(long remaining, int previous, int sharers) {
        long wanted = Math.min(remaining, kind != Kind.SEARCH ? LARGEST_JOB
                : Math.min(LARGEST_SEARCH, Math.max(FIRST_SEARCH, (long) SEARCH_GROWTH * previous)));
        long bytes = kind == Kind.VALUES ? wanted * BYTES_PER_VALUE
                : kind == Kind.SEARCH ? 2 * wanted : wanted / ITEMS_PER_BYTE;
        if (BromoRoom.isSmall(bytes)) {
            return (int) wanted;
        }
        return (int) Math.min(wanted, Math.max(FIRST_SEARCH, (double) wanted * BromoRoom.bytes() / sharers / bytes));
    }

    @SuppressWarnings("unchecked")
    BromoJob job(BromoSource source, int elements, long site, int place) {
        if (kind == Kind.FOR_EACH) {
            return new BromoJob.ForEach(source, stages, elements, (Sink<Object>) op);
        }
        if (kind == Kind.FOLD) {
            return BromoFold.of(source, stages, elements, (ReduceOps.ReduceOp) op,
                    BromoNative.foldItems(site, place, BromoPool.threads(), elements), foldsInAnyOrder());
        }
        if (kind == Kind.SEARCH) {
            return new BromoSearch(source, stages, elements, (Supplier<Sink<Object>>) supplier());
        }
        return new BromoValues(source, stages, elements, BromoValues.newArray(pipeline.getOutputShape(), elements),
                BromoStages.mayDrop(stages), op == null);
    }
}
