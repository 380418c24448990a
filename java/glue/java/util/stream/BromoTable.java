package java.util.stream;

import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReference;
import jdk.internal.misc.Unsafe;

/**
 * Numbers the objects of a launch. A batch of references takes consecutive numbers, so that threads can work on it
 * at once; null and an object that has a number already leave theirs unused.
 */
class BromoTable {
    static final Unsafe UNSAFE = BromoClasses.UNSAFE;
    private static final long LONGS = BromoClasses.infoOf(long[].class).base;
    /** Longer arrays are never copied twice. */
    private static final int LARGE_ARRAY = 64;
    private static final Object[] NO_OBJECTS = new Object[1];
    static final long[] NO_NUMBERS = new long[1];
    private static final int MOST_UNHASHED = 32;
    /** Emptied tables of an earlier launch. Faulting in new ones would cost more than filling them. */
    private static final AtomicReference<WeakReference<Object[]>> SPARE_OBJECTS = new AtomicReference<>();
    private static final AtomicReference<WeakReference<long[]>> SPARE_NUMBERS = new AtomicReference<>();

    /** Null unless arrays may stay on a device. */
    final BromoStore store;
    Object[] objects;
    /** Null until native memory is met. */
    BromoDirect direct;
    int count;
    /** No object has this number or a higher one. */
    int limit;
    /** An open hash table of the unique objects: each entry is a hash in the high half and a number in the low. */
    long[] numbers;
    long uniqueCount;
    /** The objects below this number are unique, but are not in the hash table until that is needed. */
    int unhashed;
    private volatile boolean batchHasUniques;

    BromoTable(BromoStore store) {
        this.store = store;
        forget();
    }

    /** Forgets every object, and leaves the tables as they are. */
    final void forget() {
        objects = NO_OBJECTS;
        numbers = NO_NUMBERS;
        count = 1;
        limit = 1;
        uniqueCount = 0;
        unhashed = 1;
        direct = null;
    }

    /** Forgets every object. */
    void reset() {
        Object[] oldObjects = objects;
        long[] oldNumbers = numbers;
        int used = limit;
        forget();
        if (used >= BromoLayout.HEAP_SMALLEST_SPARE) {
            new BromoPool.Bulk() {
                @Override
                void range(int from, int end) {
                    Arrays.fill(oldObjects, from, end, null);
                    long length = oldNumbers.length;
                    Arrays.fill(oldNumbers, (int) (length * from / used), (int) (length * end / used), 0);
                }
            }.over(used);
            SPARE_OBJECTS.set(new WeakReference<>(oldObjects));
            SPARE_NUMBERS.set(new WeakReference<>(oldNumbers));
        }
    }

    private static <T> T take(AtomicReference<WeakReference<T>> spare, long size) {
        WeakReference<T> kept = size < BromoLayout.HEAP_SMALLEST_SPARE ? null : spare.getAndSet(null);
        return kept == null ? null : kept.get();
    }

    static int intAt(long array, int index) {
        return UNSAFE.getInt(array + 4L * index);
    }

    final void makeRoom(long size) {
        if (size > objects.length) {
            Object[] larger = take(SPARE_OBJECTS, size);
            if (larger == null || larger.length < size) {
                long length = BromoRoom.has(2L * Long.BYTES * size) ? 2 * size + 64 : size + size / 8;
                BromoRoom.require(Long.BYTES * length);
                larger = new Object[(int) Math.min(length, Integer.MAX_VALUE - 8)];
            }
            System.arraycopy(objects, 0, larger, 0, limit);
            objects = larger;
        }
        limit = Math.max(limit, (int) size);
    }

    private Object referenceAt(Object holder, long offset) {
        return offset < 0 ? direct.viewOf(holder, offset) : UNSAFE.getReference(holder, offset);
    }

    /** Only its own accelerator knows what of a buffer is on a device. */
    private synchronized void meetBuffer(BromoDirect.Memory buffer) {
        direct = direct != null ? direct : new BromoDirect();
        if (buffer.home != store && buffer.isOnDevice) {
            buffer.home.release(BromoLayout.RELEASE_TO_WRITE, buffer);
        }
    }

    /** Numbers what each holder's field refers to; or, without holders, the elements of {@code array}. */
    final void add(Object[] array, long holders, long offset, int length, boolean unique, long to, long headers) {
        int first = count;
        makeRoom((long) first + length);
        count += length;
        new BromoPool.Bulk() {
            @Override
            void range(int from, int end) {
                Object[] table = objects;
                Class<?> type = null;
                BromoClasses.Info info = null;
                boolean anyUnique = false;
                for (int i = from; i < end; i++) {
                    Object object = array != null ? array[i] : referenceAt(table[intAt(holders, i)], offset);
                    int number = 0;
                    if (object != null) {
                        BromoDirect.Memory memory = object instanceof BromoDirect.Memory found ? found : null;
                        if (memory != null && memory.home != null) {
                            meetBuffer(memory);
                        }
                        Class<?> shown = memory != null ? memory.arrayClass : object.getClass();
                        if (shown != type) {
                            type = shown;
                            info = BromoClasses.infoOf(type);
                        }
                        int elements = memory != null ? memory.length : info.base != 0 ? Array.getLength(object) : -1;
                        table[first + i] = object;
                        long header = headers + (long) BromoLayout.HEADER_BYTES * (first + i);
                        UNSAFE.putInt(header + BromoLayout.HEADER_CLASS_ID, info.id);
                        UNSAFE.putInt(header + BromoLayout.HEADER_LENGTH, elements);
                        // A negative number is one to look up.
                        number = unique || elements > LARGE_ARRAY || info.holdsReferences ? -(first + i) : first + i;
                    }
                    anyUnique |= number < 0;
                    UNSAFE.putInt(to + 4L * i, number);
                }
                if (anyUnique) {
                    batchHasUniques = true;
                }
            }
        }.over(length);
    }

    private void growHashTable(int more) {
        uniqueCount += more;
        if (3 * uniqueCount <= 2L * numbers.length) {
            return;
        }
        long[] old = numbers;
        int length = (int) Math.max(64, Long.highestOneBit(3 * uniqueCount));
        long[] spare = take(SPARE_NUMBERS, length);
        boolean spareFits = spare != null && spare.length >= length && spare.length <= 4L * length;
        BromoRoom.require(spareFits ? 0 : (long) Long.BYTES * length);
        numbers = spareFits ? spare : new long[length];
        for (long entry : old) {
            int slot = (int) (entry >>> 32);
            while (entry != 0 && numbers[slot & numbers.length - 1] != 0) {
                slot++;
            }
            numbers[slot & numbers.length - 1] |= entry;
        }
    }

    private int uniqueNumber(int number) {
        Object object = objects[number];
        int hash = System.identityHashCode(object);
        for (int slot = hash; true; slot++) {
            long entry = UNSAFE.compareAndExchangeLong(numbers, LONGS + 8L * (slot & numbers.length - 1), 0,
                    (long) hash << 32 | number);
            if (entry == 0 || (int) (entry >>> 32) == hash && objects[(int) entry] == object) {
                return entry == 0 ? number : (int) entry;
            }
        }
    }

    /** Ends a batch, and gives the highest number so far. */
    final int resolve(long batch, int length) {
        if (batchHasUniques) {
            batchHasUniques = false;
            growHashTable(length + unhashed - 1);
            while (unhashed > 1) {
                uniqueNumber(--unhashed);
            }
            new BromoPool.Bulk() {
                @Override
                void range(int from, int end) {
                    for (int i = from; i < end; i++) {
                        if (intAt(batch, i) < 0) {
                            UNSAFE.putInt(batch + 4L * i, uniqueNumber(-intAt(batch, i)));
                        }
                    }
                }
            }.over(length);
        }
        return highest();
    }

    final int highest() {
        return count - 1;
    }

    /** Gives its number; {@code scratch} has room for one. A short search is quicker than a new object's first hash. */
    final int addSingle(Object object, long scratch, long headers) {
        boolean searches = unhashed == count && uniqueCount == 0 && count < MOST_UNHASHED;
        for (int number = 0; searches && number < count; number++) {
            if (objects[number] == object) {
                return number;
            }
        }
        add(new Object[] {object}, 0, 0, 1, true, scratch, headers);
        if (searches) {
            batchHasUniques = false;
            return unhashed++;
        }
        resolve(scratch, 1);
        return intAt(scratch, 0);
    }

    final int addRoot(Object root, long to, long headers) {
        add(new Object[] {root}, 0, 0, 1, true, to, headers);
        return resolve(to, 1);
    }

    final int follow(long from, int fromCount, long offset, boolean unique, long to, long headers) {
        if (offset < 0 && direct == null) {
            direct = new BromoDirect();
        }
        add(null, from, offset, fromCount, unique, to, headers);
        return resolve(to, fromCount);
    }

    final int elements(long arrays, int arrayCount, boolean unique, long to, long headers) {
        int total = 0;
        for (int i = 0; i < arrayCount; i++) {
            Object[] array = (Object[]) objects[intAt(arrays, i)];
            add(array, 0, 0, array.length, unique, to + 4L * total, headers);
            total += array.length;
        }
        return resolve(to, total);
    }
}
