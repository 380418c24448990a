package java.util.stream;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.util.Spliterator;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.ReduceOps.AccumulatingSink;

/** One evaluation of a parallel pipeline: turns its end into jobs, and their results into the stream's. */
final class BromoLaunch {
    private static final int LARGEST_JOB = 1 << 30;
    private static final int FIRST_SEARCH = 1 << 13;
    private static final int LARGEST_SEARCH = 1 << 24;
    private static final int SEARCH_GROWTH = 8;
    /** A value and a mark, in the buffer and again in the compacted copy. */
    private static final int BYTES_PER_VALUE = 17;

    /** Set once {@link #offload} succeeds. */
    Object result;

    private final BromoSite site;
    private final AbstractPipeline<?, Object, ?> pipeline;
    private final Spliterator<Object> elements;
    private final long size;
    /** Null if the stream ends in an array, which the generator makes. */
    private final TerminalOp<Object, Object> end;
    private final IntFunction<Object[]> generator;
    /** Null unless the arrays may stay on a device afterwards. */
    private BromoStore store;
    private BromoSource source;
    private BromoStages stages;
    private int place;
    private int ranOn = BromoNative.JVM;
    private boolean started;
    private boolean mixed;
    private long startTime;
    private long nanos = -1;

    private BromoLaunch(BromoSite site, AbstractPipeline<?, Object, ?> pipeline, Spliterator<Object> elements,
            long size, TerminalOp<Object, Object> end, IntFunction<Object[]> generator) {
        this.site = site;
        this.pipeline = pipeline;
        this.elements = elements;
        this.size = size;
        this.end = end;
        this.generator = generator;
    }

    /** Null if there is nothing to run. */
    @SuppressWarnings("unchecked")
    static BromoLaunch of(PipelineHelper<Object> helper, Spliterator<Object> elements, TerminalOp<Object, Object> end,
            IntFunction<Object[]> generator) {
        if (Thread.currentThread() instanceof BromoPool.CompilerThread) {
            return null;
        }
        // Asking any other spliterator would run the user's code an extra time.
        long size = BromoSource.supports(elements) ? elements.estimateSize() : -1;
        if (size == 0 || size > 0 && isCount(end) && helper.exactOutputSizeIfKnown(elements) >= 0) {
            return null;
        }
        AbstractPipeline<?, Object, ?> pipeline = (AbstractPipeline<?, Object, ?>) helper;
        BromoSite site = BromoSite.of(pipeline, elements, end);
        if (site.address() == 0) {
            BromoBridgeScope.release();
            return null;
        }
        return new BromoLaunch(site, pipeline, elements, size, end, generator);
    }

    private static boolean isCount(TerminalOp<Object, Object> end) {
        return end instanceof ReduceOps.ReduceOp op && op.makeSink() instanceof ReduceOps.CountingSink;
    }

    boolean decline(String why) {
        site.decline(why);
        return false;
    }

    /** False if nothing has run, and the JVM is to evaluate the stream. */
    boolean offload() {
        store = BromoBridgeScope.store();
        // Only these leave the JVM nothing of the program's to run.
        if (store != null && !isUnorderedForEach() && !(end instanceof ReduceOps.ReduceOp && hasOnlyOwnFunctions())) {
            BromoBridgeScope.release();
            store = null;
        }
        boolean offloaded = false;
        try {
            offloaded = tryDevices();
            return offloaded;
        } finally {
            if (!offloaded && store != null) {
                BromoBridgeScope.release();
                startTime = System.nanoTime();
            }
        }
    }

    private boolean isUnorderedForEach() {
        return end instanceof ForEachOps.ForEachOp && end.getOpFlags() == StreamOpFlag.NOT_ORDERED;
    }

    /** 0 once the arrays have had to come home. */
    private long residence() {
        return store != null && store == BromoBridgeScope.store() ? store.residence : 0;
    }

    private boolean tryDevices() {
        if (size < 0) {
            return decline("its source, a " + elements.getClass().getName() + ", has no elements by index");
        }
        // A device that turns out to need a kernel first is not chosen again.
        for (int tried = BromoNative.JVM; true; tried = place) {
            place = BromoNative.choose(site.address(), size, elements instanceof Spliterator.OfPrimitive, residence());
            startTime = System.nanoTime();
            if (place == BromoNative.JVM || place == tried) {
                return false;
            }
            if (evaluate()) {
                BromoSource.checkUnchanged(elements);
                return true;
            }
            if (tried != BromoNative.JVM) {
                startTime = System.nanoTime();
                return false;
            }
        }
    }

    Object finish(Object value) {
        nanos = size < 0 || mixed ? -1 : System.nanoTime() - startTime;
        return value;
    }

    void count() {
        if (place != BromoNative.JVM) {
            BromoCrew.endLaunch();
        }
        BromoNative.noteRun(site.address(), ranOn, size, nanos);
        Reference.reachabilityFence(site);
    }

    private boolean evaluate() {
        stages = BromoStages.of(pipeline);
        boolean indexed = elements instanceof Spliterator.OfPrimitive;
        if (!indexed && !hasRoomFor(size)) {
            return decline("the heap has no room to list its elements");
        }
        source = source != null ? source : BromoSource.of(elements);
        if (source == null) {
            return decline("its collection changed while it was listed");
        }
        if (isUnorderedForEach()) {
            return forEach();
        }
        boolean ownFunctions = end != null && hasOnlyOwnFunctions();
        if (end instanceof ReduceOps.ReduceOp op && (ownFunctions || hasSmallState(supplier()))) {
            return fold(op, ownFunctions);
        }
        if (BromoStages.mayMultiply(stages)) {
            return decline("flatMap and mapMulti compile only before forEach or a reduction");
        }
        if (end != null && StreamOpFlag.SHORT_CIRCUIT.isKnown(end.getOpFlags())) {
            return search();
        }
        if (end != null && stages == null) {
            return decline("all its work is in its end, which runs in order or fills a container");
        }
        return size <= LARGEST_JOB && hasRoomFor(size) ? collect() : decline("the heap has no room for its values");
    }

    private static boolean hasRoomFor(long values) {
        Runtime runtime = Runtime.getRuntime();
        return values <= FIRST_SEARCH
                || values * BYTES_PER_VALUE < runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory();
    }

    /** True for sum, min, max, count, average and summaryStatistics, none of which depends on the order. */
    private boolean hasOnlyOwnFunctions() {
        for (long offset : BromoClasses.functionFields(end.getClass())) {
            Object function = BromoClasses.UNSAFE.getReference(end, offset);
            Class<?> host = function == null ? null : function.getClass().getNestHost();
            if (host != IntPipeline.class && host != LongPipeline.class && host != DoublePipeline.class) {
                return false;
            }
        }
        return true;
    }

    /** What makes a collector's containers, or a match operation's sinks. */
    private Supplier<?> supplier() {
        for (long offset : BromoClasses.functionFields(end.getClass())) {
            if (BromoClasses.UNSAFE.getReference(end, offset) instanceof Supplier<?> found) {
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
        if (type.getNestHost() != Collectors.class || type.getDeclaredFields().length > 0) {
            return false;
        }
        Object container = containers.get();
        return container.getClass().isArray() || container.getClass().getName().endsWith("SummaryStatistics");
    }

    /** False only for the first job: after that, the JVM runs whatever a device does not. */
    private boolean run(BromoJob job) {
        long residence = residence();
        if (residence != 0) {
            store.used = true;
        }
        int where = BromoNative.run(site.address(), place, new BromoHeap(job, residence != 0 ? store : null), job.first,
                                    job.count, job.elements, BromoPool.threads(), residence, 0);
        if (where == BromoNative.NOT_STARTED && !started) {
            return false;
        }
        if (where == BromoNative.NOT_STARTED) {
            BromoBridgeScope.release();
            BromoPool.runItems(job, job.first, job.count, 0, 0);
            where = BromoNative.JVM | BromoNative.MIXED;
        }
        started = true;
        mixed |= (where & BromoNative.MIXED) != 0;
        ranOn = Math.max(ranOn, where & ~BromoNative.MIXED);
        if (job.failure != null) {
            BromoClasses.UNSAFE.throwException(job.failure);
        }
        return true;
    }

    private int jobSize(long offset, int largest) {
        return (int) Math.min(largest, size - offset);
    }

    @SuppressWarnings("unchecked")
    private boolean forEach() {
        for (long offset = 0; offset < size; offset += jobSize(offset, LARGEST_JOB)) {
            if (!run(new BromoJob.ForEach(source.skip(offset), stages, jobSize(offset, LARGEST_JOB),
                    (Sink<Object>) end))) {
                return false;
            }
        }
        return true;
    }

    private boolean fold(ReduceOps.ReduceOp op, boolean anyOrder) {
        AccumulatingSink<Object, Object> total = null;
        int items = BromoNative.foldItems(place, BromoPool.threads());
        for (long offset = 0; offset < size; offset += jobSize(offset, LARGEST_JOB)) {
            BromoFold job = BromoFold.of(source.skip(offset), stages, jobSize(offset, LARGEST_JOB), op, items,
                    anyOrder);
            if (!run(job)) {
                return false;
            }
            total = job.combine(total);
        }
        result = total.get();
        return true;
    }

    private boolean collect() {
        int length = (int) size;
        boolean drops = BromoStages.mayDrop(stages);
        StreamShape shape = pipeline.getOutputShape();
        boolean typed = end == null && shape == StreamShape.REFERENCE;
        Object values = typed && !drops ? generator.apply(length) : BromoValues.newArray(shape, length);
        if (Array.getLength(values) != length) {
            return decline("its array generator gives the wrong length");
        }
        BromoValues job = new BromoValues(source, stages, length, values, drops ? new boolean[length] : null);
        if (!run(job)) {
            return false;
        }
        Node<Object> node = BromoValues.nodeOf(job.compacted(length));
        if (typed && drops) {
            Object[] array = generator.apply((int) node.count());
            node.copyInto(array, 0);
            node = Nodes.node(array);
        }
        result = end == null ? node : endOn(node, true);
        return true;
    }

    /** Runs the stream's end on the JVM, over values that have been through the stages. */
    @SuppressWarnings("unchecked")
    private Object endOn(Node<Object> values, boolean parallel) {
        Spliterator<?> all = values.spliterator();
        int flags = StreamOpFlag.IS_SIZED | pipeline.getStreamFlags() & StreamOpFlag.IS_ORDERED;
        PipelineHelper<?> head;
        if (all instanceof Spliterator.OfInt ints) {
            head = new IntPipeline.Head<>(ints, flags, parallel);
        } else if (all instanceof Spliterator.OfLong longs) {
            head = new LongPipeline.Head<>(longs, flags, parallel);
        } else if (all instanceof Spliterator.OfDouble doubles) {
            head = new DoublePipeline.Head<>(doubles, flags, parallel);
        } else {
            head = new ReferencePipeline.Head<>(all, flags, parallel);
        }
        return parallel ? end.evaluateParallel((PipelineHelper<Object>) head, all)
                : end.evaluateSequential((PipelineHelper<Object>) head, all);
    }

    /** Looks through ever larger parts of the stream, so that an early hit costs little. */
    @SuppressWarnings("unchecked")
    private boolean search() {
        StreamShape shape = pipeline.getOutputShape();
        boolean finds = end.getClass().getNestHost() == FindOps.class;
        Supplier<Sink<Object>> matcher = finds ? null : (Supplier<Sink<Object>>) supplier();
        result = endOn(BromoValues.nodeOf(BromoValues.newArray(shape, 0)), false);
        int largest = FIRST_SEARCH;
        for (long offset = 0; offset < size;) {
            int length = jobSize(offset, largest);
            BromoValues.Search job = new BromoValues.Search(source.skip(offset), stages, length,
                    finds ? BromoValues.newArray(shape, length) : null, matcher);
            if (!run(job)) {
                return false;
            }
            int hit = job.firstHit();
            if (hit >= 0) {
                result = finds ? endOn(BromoValues.nodeOf(job.compacted(hit + 1)), false) : !(Boolean) result;
                break;
            }
            offset += length;
            int grown = Math.min(LARGEST_SEARCH, largest * SEARCH_GROWTH);
            largest = hasRoomFor(grown) ? grown : largest;
        }
        return true;
    }
}
