package java.util.stream;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import jdk.internal.misc.Unsafe;

/** A stream's elements by index. Making one leaves the spliterator as it was, for the JVM to use instead. */
abstract class BromoSource {
    private static final Unsafe UNSAFE = BromoClasses.UNSAFE;
    private static final long INT_FROM = UNSAFE.objectFieldOffset(Streams.RangeIntSpliterator.class, "from");
    private static final long LONG_FROM = UNSAFE.objectFieldOffset(Streams.RangeLongSpliterator.class, "from");
    private static final Class<?>[] ARRAY_SPLITERATORS = {
        Spliterators.spliterator(new int[0], 0).getClass(), Spliterators.spliterator(new long[0], 0).getClass(),
        Spliterators.spliterator(new double[0], 0).getClass(), Spliterators.spliterator(new Object[0], 0).getClass(),
    };
    /** Of a list that has no spliterator of its own. Its {@code get} may be the program's, so it is never listed. */
    private static final Class<?> BY_GET = List.of(0, 0, 0).spliterator().getClass();
    private static final long LIST = UNSAFE.objectFieldOffset(BY_GET, "list");
    private static final long LIST_INDEX = UNSAFE.objectFieldOffset(BY_GET, "index");
    private static final long LIST_FENCE = UNSAFE.objectFieldOffset(BY_GET, "fence");
    private static final Class<?> LATIN_1 = "a".chars().spliterator().getClass();
    private static final Class<?> UTF_16 = "\u0100".chars().spliterator().getClass();
    /** The JDK's spliterators that keep all their progress in their own fields, and run none of the program's code. */
    private static final String[] COLLECTIONS = {
        "java.util.ArrayList$", "java.util.ArrayDeque$", "java.util.Vector$",
        "java.util.HashMap$KeySpliterator", "java.util.HashMap$ValueSpliterator", "java.util.HashMap$EntrySpliterator",
        "java.util.TreeMap$KeySpliterator", "java.util.TreeMap$ValueSpliterator", "java.util.TreeMap$EntrySpliterator",
        "java.util.LinkedList$LLSpliterator",
        "java.util.stream.Streams$StreamBuilderImpl", "java.util.stream.Streams$IntStreamBuilderImpl",
        "java.util.stream.Streams$LongStreamBuilderImpl", "java.util.stream.Streams$DoubleStreamBuilderImpl",
        "java.util.Spliterators$EmptySpliterator", "java.util.stream.Nodes$InternalNodeSpliterator$",
        "java.util.stream.SpinedBuffer$",
    };
    private static final Class<?> SINGLETON = Collections.singleton(0).spliterator().getClass();

    /** The index of the first element. */
    final int origin;

    BromoSource(int origin) {
        this.origin = origin;
    }

    static {
        for (Class<?> type : ARRAY_SPLITERATORS) {
            checkIndexesArray(type);
        }
        checkIndexesArray(LATIN_1);
        checkIndexesArray(UTF_16);
    }

    private static void checkIndexesArray(Class<?> type) {
        UNSAFE.objectFieldOffset(type, "array");
        UNSAFE.objectFieldOffset(type, "index");
    }

    abstract void push(int index, Sink<Object> sink);

    /** The first {@code count} elements, as one of the JDK's own spliterators; null if it has none for them. */
    Spliterator<?> spliterator(int count) {
        return null;
    }

    /**
     * Stops early if {@code searcher}, which may be null, has what it wants. Otherwise it uses the loop that the JDK
     * would, so that the JVM need not warm up a second one.
     */
    @SuppressWarnings("unchecked")
    final void pushFirst(int count, Sink<Object> sink, Sink<Object> searcher) {
        Spliterator<?> own = searcher == null && isTypedFor(sink) ? spliterator(count) : null;
        if (own != null) {
            ((Spliterator<Object>) own).forEachRemaining(sink);
            return;
        }
        for (int i = 0; i < count && (searcher == null || !searcher.cancellationRequested()); i++) {
            push(origin + i, sink);
        }
    }

    /** A spliterator of primitives would box them for any other sink. */
    private static boolean isTypedFor(Sink<?> sink) {
        return sink instanceof Sink.OfInt || sink instanceof Sink.OfLong || sink instanceof Sink.OfDouble;
    }

    /** The same elements, from {@code offset} on. */
    abstract BromoSource skip(long offset);

    /** None of its elements has been used, and the JVM will take them from the spliterator. */
    void giveBack() {}

    private static boolean isArray(Class<?> type) {
        for (Class<?> known : ARRAY_SPLITERATORS) {
            if (known == type) {
                return true;
            }
        }
        return false;
    }

    static boolean mustBeListed(Spliterator<?> elements) {
        Class<?> type = elements.getClass();
        for (String prefix : COLLECTIONS) {
            if (type.getName().startsWith(prefix)) {
                return true;
            }
        }
        return type == SINGLETON;
    }

    private static boolean isRange(Class<?> type) {
        return type == Streams.RangeIntSpliterator.class || type == Streams.RangeLongSpliterator.class;
    }

    private static boolean isText(Class<?> type) {
        return type == LATIN_1 || type == UTF_16;
    }

    /** Negative unless a source can be made of it. Asking any other spliterator would run the program's code. */
    static long sizeOf(Spliterator<?> elements) {
        Class<?> type = elements.getClass();
        boolean isKnown = isRange(type) || isArray(type) || isText(type) || type == BY_GET || mustBeListed(elements);
        return isKnown ? elements.getExactSizeIfKnown() : BromoDerivedSource.sizeOf(elements);
    }

    /** Whether a job over it has no elements to list or walk, and the JVM could run its items before any kernel. */
    static boolean isCheapToStart(Spliterator<?> elements) {
        return elements instanceof Spliterator.OfPrimitive && !BromoDerivedSource.awaitsKernel(elements);
    }

    /**
     * For its first {@code count} elements. {@link #sizeOf} must have bound the spliterator. Null if its collection
     * turns out to have changed.
     */
    static BromoSource of(Spliterator<?> elements, long count) {
        Class<?> type = elements.getClass();
        if (BromoDerivedSource.isDerived(elements)) {
            return BromoDerivedSource.of(elements, count);
        }
        if (isRange(type)) {
            return type == Streams.RangeLongSpliterator.class ? new LongRange(UNSAFE.getLong(elements, LONG_FROM))
                    : new IntRange(UNSAFE.getInt(elements, INT_FROM));
        }
        if (isArray(type) || isText(type)) {
            Object array = UNSAFE.getReference(elements, UNSAFE.objectFieldOffset(type, "array"));
            int index = UNSAFE.getInt(elements, UNSAFE.objectFieldOffset(type, "index"));
            // Without compact strings, the two classes are one.
            return !isText(type) ? new Elements(array, index)
                    : type == UTF_16 ? new Utf16((byte[]) array, index) : new Latin1((byte[]) array, index);
        }
        if (type == BY_GET) {
            return new ByGet((List<?>) UNSAFE.getReference(elements, LIST), UNSAFE.getInt(elements, LIST_INDEX));
        }
        Spliterator<?> copy = duplicate(elements);
        Object listed = copy != null ? list(copy) : null;
        return listed != null && Array.getLength(listed) == elements.estimateSize() ? new Elements(listed, 0) : null;
    }

    private static Object list(Spliterator<?> elements) {
        if (elements instanceof Spliterator.OfInt ints) {
            return StreamSupport.intStream(ints, false).toArray();
        } else if (elements instanceof Spliterator.OfLong longs) {
            return StreamSupport.longStream(longs, false).toArray();
        } else if (elements instanceof Spliterator.OfDouble doubles) {
            return StreamSupport.doubleStream(doubles, false).toArray();
        }
        return BromoListing.of(elements);
    }

    /** Throws as the collection's own traversal would, if the stream has changed the collection. */
    static void checkUnchanged(Spliterator<Object> elements) {
        if (elements.getClass() == BY_GET) {
            UNSAFE.putInt(elements, LIST_INDEX, UNSAFE.getInt(elements, LIST_FENCE));
            elements.forEachRemaining(new BromoListing(0));
        } else if (mustBeListed(elements)) {
            elements.tryAdvance(new BromoListing(0));
        }
    }

    /** Null if it has a field of an unexpected type. */
    private static Spliterator<?> duplicate(Spliterator<?> original) {
        Object copy = BromoHeap.allocate(original.getClass());
        for (Class<?> type = original.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : BromoClasses.declaredFields(type)) {
                if (!Modifier.isStatic(field.getModifiers()) && !copyField(field, original, copy)) {
                    return null;
                }
            }
        }
        return (Spliterator<?>) copy;
    }

    private static boolean copyField(Field field, Object from, Object to) {
        long offset = UNSAFE.objectFieldOffset(field);
        if (field.getType() == int.class) {
            UNSAFE.putInt(to, offset, UNSAFE.getInt(from, offset));
        } else if (field.getType() == long.class || field.getType() == double.class) {
            UNSAFE.putLong(to, offset, UNSAFE.getLong(from, offset));
        } else if (!field.getType().isPrimitive()) {
            UNSAFE.putReference(to, offset, UNSAFE.getReference(from, offset));
        } else {
            return false;
        }
        return true;
    }

    /** The index is the element, so that the compiler sees it step by one. */
    private static final class IntRange extends BromoSource {
        IntRange(int from) {
            super(from);
        }

        @Override
        void push(int index, Sink<Object> sink) {
            sink.accept(index);
        }

        @Override
        Spliterator<?> spliterator(int count) {
            return origin + count > origin ? new Streams.RangeIntSpliterator(origin, origin + count, false) : null;
        }

        @Override
        BromoSource skip(long offset) {
            return new IntRange((int) (origin + offset));
        }
    }

    /** A range of longs. */
    private static final class LongRange extends BromoSource {
        private final long from;

        LongRange(long from) {
            super(0);
            this.from = from;
        }

        @Override
        void push(int index, Sink<Object> sink) {
            sink.accept(from + index);
        }

        @Override
        Spliterator<?> spliterator(int count) {
            return from + count > from ? new Streams.RangeLongSpliterator(from, from + count, false) : null;
        }

        @Override
        BromoSource skip(long offset) {
            return new LongRange(from + offset);
        }
    }

    /** The elements that a list's own {@code get} gives, with the exception that its spliterator would throw. */
    private static final class ByGet extends BromoSource {
        private final List<?> list;

        ByGet(List<?> list, int origin) {
            super(origin);
            this.list = list;
        }

        @Override
        void push(int index, Sink<Object> sink) {
            Object element;
            try {
                element = list.get(index);
            } catch (IndexOutOfBoundsException e) {
                throw new ConcurrentModificationException();
            }
            sink.accept(element);
        }

        @Override
        BromoSource skip(long offset) {
            return new ByGet(list, (int) (origin + offset));
        }
    }

    /** The characters of a string that keeps a byte for each. */
    private static final class Latin1 extends BromoSource {
        private final byte[] bytes;

        Latin1(byte[] bytes, int origin) {
            super(origin);
            this.bytes = bytes;
        }

        @Override
        void push(int index, Sink<Object> sink) {
            sink.accept(bytes[index] & 0xFF);
        }

        @Override
        BromoSource skip(long offset) {
            return new Latin1(bytes, (int) (origin + offset));
        }
    }

    /** Those of one that keeps two, in x86's order. */
    private static final class Utf16 extends BromoSource {
        private final byte[] bytes;

        Utf16(byte[] bytes, int origin) {
            super(origin);
            this.bytes = bytes;
        }

        @Override
        void push(int index, Sink<Object> sink) {
            sink.accept(bytes[2 * index] & 0xFF | (bytes[2 * index + 1] & 0xFF) << 8);
        }

        @Override
        BromoSource skip(long offset) {
            return new Utf16(bytes, (int) (origin + offset));
        }
    }

    /** An array of ints, longs, doubles or objects. */
    static final class Elements extends BromoSource {
        private final Object array;

        Elements(Object array, int origin) {
            super(origin);
            this.array = array;
        }

        @Override
        void push(int index, Sink<Object> sink) {
            if (array instanceof int[] ints) {
                sink.accept(ints[index]);
            } else if (array instanceof long[] longs) {
                sink.accept(longs[index]);
            } else if (array instanceof double[] doubles) {
                sink.accept(doubles[index]);
            } else {
                sink.accept(((Object[]) array)[index]);
            }
        }

        @Override
        Spliterator<?> spliterator(int count) {
            if (array instanceof int[] ints) {
                return Spliterators.spliterator(ints, origin, origin + count, 0);
            } else if (array instanceof long[] longs) {
                return Spliterators.spliterator(longs, origin, origin + count, 0);
            }
            return array instanceof double[] doubles
                    ? Spliterators.spliterator(doubles, origin, origin + count, 0) : null;
        }

        @Override
        BromoSource skip(long offset) {
            return new Elements(array, (int) (origin + offset));
        }
    }
}
