package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntUnaryOperator;
import java.util.function.LongUnaryOperator;

/**
 * The sources that the JDK makes of other sources or of functions: a slice, a concatenation, another stream's stages,
 * {@code iterate}, and random numbers. Their classes are private, so they are known by name.
 */
final class BromoDerivedSource {
    private static final int INT = 2;
    private static final int LONG = 3;
    private static final Spliterator<?>[] NO_PARTS = {};
    private static final Forms FORMS = new Forms();

    private enum Form { OTHER, SLICE, CONCATENATION, STAGES, ITERATION, RANDOM }

    /** By a spliterator's class. */
    private static final class Forms extends ClassValue<Form> {
        @Override
        protected Form computeValue(Class<?> type) {
            String name = type.getClassLoader() == null ? type.getName() : "";
            if (name.startsWith("java.util.stream.StreamSpliterators$")) {
                return name.contains("$SliceSpliterator$") ? Form.SLICE
                        : name.endsWith("WrappingSpliterator") ? Form.STAGES : Form.OTHER;
            }
            if (name.startsWith("java.util.stream.IntStream$") || name.startsWith("java.util.stream.LongStream$")) {
                return Form.ITERATION;
            }
            return name.startsWith("java.util.stream.Streams$ConcatSpliterator$") ? Form.CONCATENATION
                    : name.startsWith("jdk.internal.util.random.RandomSupport$Random") ? Form.RANDOM : Form.OTHER;
        }
    }

    private BromoDerivedSource() {}

    private static Form formOf(Object elements) {
        return FORMS.get(elements.getClass());
    }

    static boolean isDerived(Spliterator<?> elements) {
        return formOf(elements) != Form.OTHER;
    }

    private static Spliterator<?> part(Object elements, String name) {
        return (Spliterator<?>) BromoClasses.referenceIn(elements, name);
    }

    /** The spliterators that it is made of. One is null if it has not been made yet. */
    private static Spliterator<?>[] parts(Object elements) {
        Form form = formOf(elements);
        if (form == Form.CONCATENATION) {
            return new Spliterator<?>[] {part(elements, "aSpliterator"), part(elements, "bSpliterator")};
        }
        return form == Form.SLICE || form == Form.STAGES
                ? new Spliterator<?>[] {part(elements, form == Form.SLICE ? "s" : "spliterator")} : NO_PARTS;
    }

    private static AbstractPipeline<?, ?, ?> pipelineOf(Object elements) {
        return BromoClasses.referenceIn(elements, "ph") instanceof AbstractPipeline<?, ?, ?> last ? last : null;
    }

    /** Tells sites apart by the functions within their sources. */
    static BromoSite descend(BromoSite from, Object elements) {
        Form form = formOf(elements);
        BromoSite site = form == Form.STAGES ? from.descend(pipelineOf(elements))
                : form == Form.ITERATION ? from.descend(elements, 1) : from;
        for (Spliterator<?> part : parts(elements)) {
            site = part != null ? descend(site.get(part.getClass()), part) : site;
        }
        return site;
    }

    private static boolean includes(Spliterator<?> elements, Form form) {
        boolean includes = formOf(elements) == form;
        for (Spliterator<?> part : parts(elements)) {
            includes |= part != null && includes(part, form);
        }
        return includes;
    }

    /** Whether making an element may be costly. */
    static boolean hasWork(Spliterator<?> elements) {
        return includes(elements, Form.STAGES) || includes(elements, Form.RANDOM) || includes(elements, Form.ITERATION);
    }

    /** Only a kernel can show that an iteration has a constant step. */
    static boolean awaitsKernel(Spliterator<?> elements) {
        return includes(elements, Form.ITERATION);
    }

    static boolean needsListing(Spliterator<?> elements) {
        boolean needs = BromoSource.mustBeListed(elements);
        for (Spliterator<?> part : parts(elements)) {
            needs |= needsListing(part);
        }
        return needs;
    }

    @SuppressWarnings("unchecked")
    static void checkUnchanged(Spliterator<?> elements) {
        BromoSource.checkUnchanged((Spliterator<Object>) elements);
        for (Spliterator<?> part : parts(elements)) {
            checkUnchanged(part);
        }
    }

    /** How many of its part's elements a slice has yet to pass over. */
    private static long skippedBy(Spliterator<?> slice) {
        return Math.max(0, BromoClasses.bitsIn(slice, "sliceOrigin", LONG) - BromoClasses.bitsIn(slice, "index", LONG));
    }

    /** Stages that were not parallel would run in order, and those that have begun may hold elements back. */
    private static boolean canRunStages(Spliterator<?> elements) {
        return pipelineOf(elements) != null && pipelineOf(elements).isParallel()
                && BromoClasses.referenceIn(elements, "bufferSink") == null
                && !BromoClasses.booleanIn(elements, "finished")
                && BromoStages.areOneToOne(BromoStages.of(pipelineOf(elements)));
    }

    /** As {@link BromoSource#sizeOf}. An iteration has Long.MAX_VALUE elements. */
    static long sizeOf(Spliterator<?> elements) {
        Form form = formOf(elements);
        if (form == Form.ITERATION) {
            boolean isEndless = BromoClasses.referenceIn(elements, "val$f") != null;
            return isEndless && !BromoClasses.booleanIn(elements, "started") ? Long.MAX_VALUE : -1;
        }
        if (form == Form.RANDOM) {
            return BromoRandomSource.suits(elements) ? elements.estimateSize() : -1;
        }
        long total = form == Form.OTHER ? -1 : 0;
        for (Spliterator<?> part : parts(elements)) {
            long size = part == null ? -1 : BromoSource.sizeOf(part);
            total = total < 0 || size < 0 ? -1 : total + size;
        }
        if (total < 0 || form == Form.STAGES && !canRunStages(elements)
                || form == Form.CONCATENATION && !BromoClasses.booleanIn(elements, "beforeSplit")) {
            return -1;
        }
        if (form != Form.SLICE) {
            return total;
        }
        long end = Math.min(BromoClasses.bitsIn(elements, "fence", LONG),
                BromoClasses.bitsIn(elements, "sliceFence", LONG));
        return Math.max(0, end - BromoClasses.bitsIn(elements, "index", LONG) - skippedBy(elements));
    }

    /** As {@link BromoSource#of}. */
    static BromoSource of(Spliterator<?> elements, long count) {
        Form form = formOf(elements);
        if (form == Form.ITERATION) {
            Object next = BromoClasses.referenceIn(elements, "val$f");
            boolean isLong = elements instanceof Spliterator.OfLong;
            return new Iteration(isLong ? null : (IntUnaryOperator) next, isLong ? (LongUnaryOperator) next : null,
                    BromoClasses.bitsIn(elements, "val$seed", isLong ? LONG : INT), 0);
        }
        if (form == Form.RANDOM) {
            return BromoRandomSource.of(elements, count);
        }
        Spliterator<?>[] parts = parts(elements);
        long skipped = form == Form.SLICE ? skippedBy(elements) : 0;
        long first = Math.min(skipped + count, BromoSource.sizeOf(parts[0]));
        BromoSource inner = BromoSource.of(parts[0], first);
        if (inner == null || form != Form.CONCATENATION) {
            return inner == null ? null : form == Form.SLICE ? inner.skip(skipped)
                    : new Staged(inner, BromoStages.of(pipelineOf(elements)));
        }
        BromoSource second = BromoSource.of(parts[1], count - first);
        return second == null ? null : new Concatenation(inner, first, second);
    }

    /** The JDK's spliterator for the elements [from, end). */
    @SuppressWarnings("unchecked")
    static Spliterator<Object> slice(StreamShape shape, Spliterator<?> elements, long from, long end) {
        Spliterator<?> slice;
        if (shape == StreamShape.INT_VALUE) {
            slice = new StreamSpliterators.SliceSpliterator.OfInt((Spliterator.OfInt) elements, from, end);
        } else if (shape == StreamShape.LONG_VALUE) {
            slice = new StreamSpliterators.SliceSpliterator.OfLong((Spliterator.OfLong) elements, from, end);
        } else if (shape == StreamShape.DOUBLE_VALUE) {
            slice = new StreamSpliterators.SliceSpliterator.OfDouble((Spliterator.OfDouble) elements, from, end);
        } else {
            slice = new StreamSpliterators.SliceSpliterator.OfRef<>(elements, from, end);
        }
        return (Spliterator<Object>) slice;
    }

    /** What some stages make of another source's elements, one for one. */
    private static final class Staged extends BromoSource {
        private final BromoSource inner;
        private final BromoStages stages;

        Staged(BromoSource inner, BromoStages stages) {
            super(inner.origin);
            this.inner = inner;
            this.stages = stages;
        }

        @Override
        void push(int index, Sink<Object> sink) {
            inner.push(index, BromoStages.wrap(stages, sink));
        }

        @Override
        BromoSource skip(long offset) {
            return new Staged(inner.skip(offset), stages);
        }

        @Override
        void giveBack() {
            inner.giveBack();
        }
    }

    /** So many elements of one source, and then those of another. */
    private static final class Concatenation extends BromoSource {
        private final BromoSource first;
        private final long size;
        private final BromoSource second;
        /** No job has more elements than an int counts. */
        private final int border;

        Concatenation(BromoSource first, long size, BromoSource second) {
            super(0);
            this.first = first;
            this.size = size;
            this.second = second;
            border = (int) Math.min(size, Integer.MAX_VALUE);
        }

        @Override
        void push(int index, Sink<Object> sink) {
            if (index < border) {
                first.push(first.origin + index, sink);
            } else {
                second.push(second.origin + (index - border), sink);
            }
        }

        @Override
        BromoSource skip(long offset) {
            long ofFirst = Math.min(offset, size);
            return new Concatenation(first.skip(ofFirst), size - ofFirst, second.skip(offset - ofFirst));
        }

        @Override
        void giveBack() {
            second.giveBack();
            first.giveBack();
        }
    }

    /** {@code iterate} with a function that adds a constant, of ints or else of longs. */
    private static final class Iteration extends BromoSource {
        private final IntUnaryOperator nextInt;
        private final LongUnaryOperator nextLong;
        private final long seed;
        private final long skipped;

        Iteration(IntUnaryOperator nextInt, LongUnaryOperator nextLong, long seed, long skipped) {
            super(0);
            this.nextInt = nextInt;
            this.nextLong = nextLong;
            this.seed = seed;
            this.skipped = skipped;
        }

        @Override
        void push(int index, Sink<Object> sink) {
            if (nextInt != null) {
                int step = BromoJob.constantStep(nextInt.applyAsInt(index), index);
                sink.accept((int) seed + ((int) skipped + index) * step);
            } else {
                long wide = index;
                sink.accept(seed + (skipped + wide) * BromoJob.constantStep(nextLong.applyAsLong(wide), wide));
            }
        }

        @Override
        BromoSource skip(long offset) {
            return new Iteration(nextInt, nextLong, seed, skipped + offset);
        }
    }
}
