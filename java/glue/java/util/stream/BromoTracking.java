package java.util.stream;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * The Java half of the C side's {@code HeapTracking} interface, which describes these methods. A tracked walk is a
 * table of objects whose start each launch fills with its own. The entry before the walk's first has its {@link Walk}.
 */
class BromoTracking extends BromoTable {
    private static final long ELEMENTS = BromoClasses.infoOf(Object[].class).base;
    /**
     * The tables that no launch has, by id. A large one is in the old generation, so it outlasts young collections, and
     * none outlasts a collection that could free its objects.
     */
    private static final Map<Long, WeakReference<Object[]>> IDLE = new HashMap<>();

    /** Null unless the table is a walk's. */
    private Walk walk;
    /** While a walk is made: the launch's own numbering. */
    private BromoTable own;

    /** {@code numbers} is its hash table. */
    private static final class Walk {
        private final long id;
        private final int first;
        private final int end;
        private final long[] numbers;

        Walk(long id, int first, int end, long[] numbers) {
            this.id = id;
            this.first = first;
            this.end = end;
            this.numbers = numbers;
        }
    }

    BromoTracking(BromoStore store) {
        super(store);
    }

    @Override
    final void reset() {
        own = null;
        if (walk == null) {
            super.reset();
            return;
        }
        Arrays.fill(objects, 0, count, null);
        Arrays.fill(objects, walk.end, limit, null);
        WeakReference<Object[]> table = new WeakReference<>(objects);
        long id = walk.id;
        walk = null;
        forget();
        synchronized (IDLE) {
            IDLE.put(id, table);
        }
    }

    /** References take {@code bytes} bytes; 0 if they do not give addresses. */
    final void locate(int first, int length, long addresses, int bytes, long base, int shift) {
        Object[] table = objects;
        boolean hasDirect = direct != null;
        for (int i = 0; i < length; i++) {
            long entry = ELEMENTS + (long) bytes * (first + i);
            long address = 0;
            if (hasDirect && table[first + i] instanceof BromoDirect.Memory memory) {
                address = memory.address;
            } else if (bytes == Long.BYTES) {
                address = UNSAFE.getLong(table, entry);
            } else if (bytes != 0) {
                address = base + (Integer.toUnsignedLong(UNSAFE.getInt(table, entry)) << shift);
            }
            UNSAFE.putLong(addresses + 8L * i, address);
        }
    }

    final int elementsOffset(int object) {
        return (int) BromoClasses.infoOf(objects[object].getClass()).base;
    }

    private static void copyNumbering(BromoTable from, BromoTable to) {
        to.count = from.count;
        to.numbers = from.numbers;
        to.uniqueCount = from.uniqueCount;
        to.unhashed = from.unhashed;
        to.direct = from.direct;
    }

    final boolean beginWalk(int first, long anchors, int anchorCount, long headers) {
        Object[] again = new Object[anchorCount];
        for (int i = 0; i < anchorCount; i++) {
            again[i] = objects[intAt(anchors, i)];
        }
        own = new BromoTable(null);
        copyNumbering(this, own);
        copyNumbering(new BromoTable(null), this);
        count = first;
        own.limit = first;
        add(again, 0, 0, anchorCount, true, anchors, headers);
        resolve(anchors, anchorCount);
        for (int i = 0; i < anchorCount; i++) {
            if (intAt(anchors, i) != first + i) {
                return false;
            }
        }
        return true;
    }

    /** A direct buffer's view is made anew for each launch. */
    final boolean endWalk(long id) {
        if (direct != null) {
            return false;
        }
        walk = new Walk(id, own.limit, count, numbers);
        objects[walk.first - 1] = walk;
        copyNumbering(own, this);
        own = null;
        synchronized (IDLE) {
            for (Iterator<WeakReference<Object[]>> tables = IDLE.values().iterator(); tables.hasNext();) {
                if (tables.next().refersTo(null)) {
                    tables.remove();
                }
            }
        }
        return true;
    }

    final int resumeWalk(long id, int first, long anchors, int anchorCount) {
        Object[] table;
        synchronized (IDLE) {
            WeakReference<Object[]> idle = IDLE.get(id);
            table = idle != null ? idle.get() : null;
            if (table == null) {
                return BromoLayout.WALK_GONE;
            }
            for (int i = 0; i < anchorCount; i++) {
                if (table[first + i] != objects[intAt(anchors, i)]) {
                    return BromoLayout.WALK_DIFFERS;
                }
            }
            IDLE.remove(id);
        }
        System.arraycopy(objects, 0, table, 0, count);
        objects = table;
        walk = (Walk) table[first - 1];
        limit = walk.end;
        return BromoLayout.WALK_RESUMED;
    }

    final boolean walkHasAny(long candidates, int length) {
        long[] hashed = walk.numbers;
        for (int i = 0; i < length; i++) {
            Object object = objects[intAt(candidates, i)];
            long entry;
            for (int slot = System.identityHashCode(object); (entry = hashed[slot & hashed.length - 1]) != 0; slot++) {
                if (objects[(int) entry] == object) {
                    return true;
                }
            }
        }
        return false;
    }

    final boolean hasTargets(int first, int end, long offset, long targets) {
        for (int i = first; i < end; i++) {
            int target = intAt(targets, i);
            if (target != 0 && UNSAFE.getReference(objects[i], offset) != objects[target - 1]) {
                return false;
            }
        }
        return true;
    }

    final boolean hasElements(int array, int start, int end, long expected) {
        Object[] elements = (Object[]) objects[array];
        for (int i = start; i < end; i++) {
            if (elements[i] != objects[intAt(expected, i)]) {
                return false;
            }
        }
        return true;
    }
}
