package java.util.stream;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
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
    /** The JDK's spliterators that keep all their progress in their own fields. */
    private static final String[] COLLECTIONS = {
        "java.util.ArrayList$", "java.util.AbstractList$RandomAccess", "java.util.ArrayDeque$", "java.util.Vector$",
        "java.util.HashMap$KeySpliterator", "java.util.HashMap$ValueSpliterator", "java.util.HashMap$EntrySpliterator",
        "java.util.TreeMap$KeySpliterator", "java.util.TreeMap$ValueSpliterator", "java.util.TreeMap$EntrySpliterator",
        "java.util.LinkedList$LLSpliterator",
        "java.lang.StringLatin1$CharsSpliterator", "java.lang.StringUTF16$CharsSpliterator",
        "java.util.stream.Streams$StreamBuilderImpl", "java.util.stream.Streams$IntStreamBuilderImpl",
        "java.util.stream.Streams$LongStreamBuilderImpl", "java.util.stream.Streams$DoubleStreamBuilderImpl",
        "java.util.Spliterators$EmptySpliterator",
    };
    private static final Class<?> SINGLETON = Collections.singleton(0).spliterator().getClass();

    /** The index of the first element. */
    final int origin;

    BromoSource(int origin) {
        this.origin = origin;
    }

    static void checkInternals() {
        for (Class<?> type : ARRAY_SPLITERATORS) {
            UNSAFE.objectFieldOffset(type, "array");
            UNSAFE.objectFieldOffset(type, "index");
        }
    }

    abstract void push(int index, Sink<Object> sink);

    /** The same elements, from {@code offset} on. */
    abstract BromoSource skip(long offset);

    private static boolean isArray(Class<?> type) {
        for (Class<?> known : ARRAY_SPLITERATORS) {
            if (known == type) {
                return true;
            }
        }
        return false;
    }

    private static boolean isCollection(Class<?> type) {
        for (String prefix : COLLECTIONS) {
            if (type.getName().startsWith(prefix)) {
                return true;
            }
        }
        return type == SINGLETON;
    }

    static boolean supports(Spliterator<?> elements) {
        Class<?> type = elements.getClass();
        return type == Streams.RangeIntSpliterator.class || type == Streams.RangeLongSpliterator.class
                || isArray(type) || isCollection(type);
    }

    /** The spliterator must be supported, and {@code estimateSize} must have bound it. */
    static BromoSource of(Spliterator<Object> elements) {
        Class<?> type = elements.getClass();
        if (type == Streams.RangeIntSpliterator.class) {
            return new IntRange(UNSAFE.getInt(elements, INT_FROM));
        }
        if (type == Streams.RangeLongSpliterator.class) {
            return new LongRange(UNSAFE.getLong(elements, LONG_FROM));
        }
        if (isArray(type)) {
            return new Elements(UNSAFE.getReference(elements, UNSAFE.objectFieldOffset(type, "array")),
                    UNSAFE.getInt(elements, UNSAFE.objectFieldOffset(type, "index")));
        }
        Object listed = list(duplicate(elements));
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
        Drain drain = new Drain((int) elements.estimateSize());
        elements.forEachRemaining(drain);
        return drain.count == drain.found.length ? drain.found : null;
    }

    /** Throws as the collection's own traversal would, if the stream has changed the collection. */
    static void checkUnchanged(Spliterator<Object> elements) {
        if (isCollection(elements.getClass())) {
            elements.tryAdvance(new Drain(1));
        }
    }

    @SuppressWarnings("unchecked")
    private static Spliterator<Object> duplicate(Spliterator<Object> original) {
        try {
            Object copy = UNSAFE.allocateInstance(original.getClass());
            for (Class<?> type = original.getClass(); type != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    copyField(field, original, copy);
                }
            }
            return (Spliterator<Object>) copy;
        } catch (InstantiationException e) {
            throw new InternalError(e);
        }
    }

    private static void copyField(Field field, Object from, Object to) {
        if (Modifier.isStatic(field.getModifiers())) {
            return;
        }
        long offset = UNSAFE.objectFieldOffset(field);
        if (field.getType() == int.class) {
            UNSAFE.putInt(to, offset, UNSAFE.getInt(from, offset));
        } else if (field.getType() == long.class || field.getType() == double.class) {
            UNSAFE.putLong(to, offset, UNSAFE.getLong(from, offset));
        } else if (!field.getType().isPrimitive()) {
            UNSAFE.putReference(to, offset, UNSAFE.getReference(from, offset));
        } else {
            throw new InternalError("a spliterator has an unexpected field: " + field);
        }
    }

    /** Lists what a spliterator gives. */
    private static final class Drain implements Consumer<Object> {
        final Object[] found;
        int count;

        Drain(int size) {
            found = new Object[size];
        }

        @Override
        public void accept(Object element) {
            if (count++ < found.length) {
                found[count - 1] = element;
            }
        }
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
        BromoSource skip(long offset) {
            return new LongRange(from + offset);
        }
    }

    /** An array of ints, longs, doubles or objects. */
    private static final class Elements extends BromoSource {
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
        BromoSource skip(long offset) {
            return new Elements(array, (int) (origin + offset));
        }
    }
}
