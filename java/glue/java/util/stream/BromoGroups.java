package java.util.stream;

import java.util.AbstractMap;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.ReduceOps.AccumulatingSink;

/**
 * The hash table of kernels, for {@code groupingBy}, {@code toMap} and {@code distinct}. Keys are boxes or enum
 * constants, and each has a few numbers. The collector's own accumulator runs against it, through {@link View}.
 *
 * <p>It is one array with open addressing. An entry is its rank by first appearance (0 if it is free), its key, and its
 * cells.
 */
final class BromoGroups extends BromoPartial {
    private static final int RANK = 0;
    private static final int KEY = 1;
    private static final int CELLS = 2;
    private static final int FIRST_BITS = 6;
    /** 2^64 divided by the golden ratio. The top bits of a product with it spread any keys well. */
    private static final long SCRAMBLER = 0x9E3779B97F4A7C15L;

    /** Null for {@code distinct}. */
    private final BiConsumer<Object, Object> accumulator;
    /** Makes the array that the downstream collector keeps for a key. Null unless it is {@code groupingBy}. */
    private final Supplier<?> containers;
    private long[] table;
    private int bits = FIRST_BITS;
    private int count;
    private int width;
    private int keyKind;
    private int valueKind;
    /** By ordinal, if the keys are enum constants. */
    private Object[] constants;

    BromoGroups(BiConsumer<Object, Object> accumulator, Supplier<?> containers) {
        this.accumulator = accumulator;
        this.containers = containers;
    }

    @Override
    BromoPartial another() {
        BromoGroups groups = new BromoGroups(accumulator, containers);
        groups.width = CELLS + (containers != null ? BromoBits.length(containers.get()) : accumulator != null ? 1 : 0);
        groups.table = new long[groups.width << FIRST_BITS];
        groups.constants = new Object[0];
        return groups;
    }

    /** Where the key's entry starts, or the free one that it would take. */
    private int search(long[] entries, long key) {
        int slot = (int) (key * SCRAMBLER >>> -bits);
        while (entries[slot * width + RANK] != 0 && entries[slot * width + KEY] != key) {
            slot = slot + 1 & (1 << bits) - 1;
        }
        return slot * width;
    }

    private void grow() {
        long[] old = table;
        bits++;
        table = new long[Math.addExact(old.length, old.length)];
        for (int from = 0; from < old.length; from += width) {
            if (old[from + RANK] != 0) {
                System.arraycopy(old, from, table, search(table, old[from + KEY]), width);
            }
        }
    }

    private void keepConstant(Object key, int ordinal) {
        if (ordinal >= constants.length) {
            constants = Arrays.copyOf(constants, 2 * ordinal + 2);
        }
        if (constants[ordinal] == null) {
            constants[ordinal] = key;
        } else if (constants[ordinal] != key) {
            BromoJob.requireJvm("its keys are of several enums");
        }
    }

    /** Where the key's entry starts. It is new if {@link #count} has grown. */
    private int enter(Object key) {
        int kind = BromoBoxes.kindOf(key);
        if (kind == BromoBoxes.OTHER || count > 0 && kind != keyKind) {
            BromoJob.requireJvm("its keys are not numbers or enum constants of one type");
        }
        long keyBits = BromoBoxes.bitsOf(key);
        if (kind == BromoBoxes.ENUM) {
            keepConstant(key, (int) keyBits);
        }
        // At most a third full, so that most searches end at once.
        if (3 * count > 1 << bits) {
            grow();
        }
        int at = search(table, keyBits);
        if (table[at + RANK] == 0) {
            table[at + RANK] = ++count;
            table[at + KEY] = keyBits;
        }
        keyKind = kind;
        return at;
    }

    @Override
    public void accept(Object element) {
        if (accumulator == null) {
            enter(element);
            return;
        }
        View view = new View(this);
        accumulator.accept(view, element);
        for (int i = 0; view.container != null && i < BromoBits.length(view.container); i++) {
            table[view.at + CELLS + i] = BromoBits.get(view.container, i);
        }
    }

    private Object fill(Object container, int at) {
        for (int i = 0; i < BromoBits.length(container); i++) {
            BromoBits.set(container, i, table[at + CELLS + i]);
        }
        return container;
    }

    @Override
    @SuppressWarnings("unchecked")
    void passTo(Sink<Object> sink, ReduceOps.ReduceOp op) {
        int[] byRank = new int[count];
        for (int at = 0; at < table.length; at += width) {
            if (table[at + RANK] != 0) {
                byRank[(int) table[at + RANK] - 1] = at;
            }
        }
        AccumulatingSink<Object, Object> partial = op.makeSink();
        partial.begin(-1);
        for (int at : byRank) {
            long keyBits = table[at + KEY];
            Object key = keyKind == BromoBoxes.ENUM ? constants[(int) keyBits] : BromoBoxes.box(keyKind, keyBits);
            if (accumulator == null) {
                partial.accept(key);
            } else {
                ((Map<Object, Object>) partial.get()).put(key, containers != null ? fill(containers.get(), at)
                        : BromoBoxes.box(valueKind, table[at + CELLS]));
            }
        }
        ((AccumulatingSink<Object, Object>) sink).combine(partial);
    }

    /** The map that the accumulator is given for one element. */
    private static final class View extends AbstractMap<Object, Object> {
        private final BromoGroups groups;
        /** A copy of an entry's cells, which the accumulator goes on to change. */
        private Object container;
        private int at;

        View(BromoGroups groups) {
            this.groups = groups;
        }

        /** A new container is all zeroes, as a new entry is. */
        @Override
        public Object computeIfAbsent(Object key, Function<Object, ?> maker) {
            at = groups.enter(key);
            container = groups.fill(maker.apply(key), at);
            return container;
        }

        @Override
        public Object merge(Object key, Object value, BiFunction<Object, Object, ?> merger) {
            int known = groups.count;
            int entry = groups.enter(key);
            int kind = BromoBoxes.kindOf(value);
            if (kind <= BromoBoxes.ENUM || known > 0 && kind != groups.valueKind) {
                BromoJob.requireJvm("its values are not numbers of one type");
            }
            long merged = BromoBoxes.bitsOf(value);
            if (groups.count == known) {
                Object result = merger.apply(BromoBoxes.box(kind, groups.table[entry + CELLS]), value);
                if (BromoBoxes.kindOf(result) != kind) {
                    BromoJob.requireJvm("its values are not numbers of one type");
                }
                merged = BromoBoxes.bitsOf(result);
            }
            groups.valueKind = kind;
            groups.table[entry + CELLS] = merged;
            return null;
        }

        @Override
        public Set<Entry<Object, Object>> entrySet() {
            throw new UnsupportedOperationException("collectors only add to it");
        }
    }
}
