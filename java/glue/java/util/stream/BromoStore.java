package java.util.stream;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import jdk.internal.misc.Unsafe;
import jdk.internal.ref.CleanerFactory;

/**
 * The Java half of a residence (src/runtime/resident.h): numbers the arrays that may stay on a device. Buffers have
 * even numbers, which last until they close; other arrays have odd ones, which last until they are released.
 */
final class BromoStore {
    /** As the C side's Release. */
    static final int ARRAYS = 0;
    static final int ALL = 1;
    static final int MEMORY = 2;
    static final int TO_READ = 3;
    static final int TO_WRITE = 4;
    static final int TO_CLOSE = 5;
    static final int EVERY_CELL = 0xFF;

    private static final Unsafe UNSAFE = BromoClasses.UNSAFE;
    /** The descriptors of the C side's cells, in order; booleans are bytes. */
    private static final String CELLS = "BSCIJFD";
    private static final int STEP_BYTES = 16;
    private static final int TRACE_JOB = 0;
    private static final int TRACE_MIRROR = 1;
    private static final int TRACE_FIELD = 2;
    private static final int TRACE_CLASS = 3;
    private static final int TRACE_SAME = 4;
    private static final int TRACE_NUMBER = 5;
    private static final int TRACE_BYTE = 6;

    /** A bit for each cell whose arrays may stay. */
    int cells;
    /** 0 if there was no memory for one. */
    final long residence = BromoNative.newResidence();
    /** Whether a launch has had the residence since it was last released. */
    boolean used;

    private final List<Object> arrays = new ArrayList<>();
    private final List<BromoDirect.Memory> buffers = new ArrayList<>();
    private final List<Integer> unusedBuffers = new ArrayList<>();
    private Map<Object, Integer> numbers = new IdentityHashMap<>();

    /** Frees the C side's residence. */
    private record Free(long residence) implements Runnable {
        @Override
        public void run() {
            BromoNative.freeResidence(residence);
        }
    }

    BromoStore() {
        buffers.add(null);
        if (residence != 0) {
            CleanerFactory.cleaner().register(this, new Free(residence));
        }
    }

    Object objectAt(int kept) {
        return kept % 2 == 0 ? buffers.get(-kept / 2) : arrays.get(-kept / 2);
    }

    synchronized void adopt(BromoDirect.Memory buffer) {
        int index = unusedBuffers.isEmpty() ? buffers.size() : unusedBuffers.remove(unusedBuffers.size() - 1);
        if (index == buffers.size()) {
            buffers.add(null);
        }
        buffers.set(index, buffer);
        buffer.kept = -2 * index;
    }

    /** With {@code adds}, gives a number to an array that has none and may stay. */
    int numberOf(Object array, boolean adds) {
        if (array instanceof BromoDirect.Memory memory) {
            return memory.home == this ? memory.kept : 0;
        }
        Integer known = numbers.get(array);
        if (known != null || !adds) {
            return known != null ? known : 0;
        }
        char type = array.getClass().getName().charAt(1);
        int cell = CELLS.indexOf(type == 'Z' ? 'B' : type);
        if ((cells >> (cell >= 0 ? cell : CELLS.length()) & 1) == 0) {
            return 0;
        }
        int number = -2 * arrays.size() - 1;
        arrays.add(array);
        numbers.put(array, number);
        return number;
    }

    /** Brings arrays home; see the constants. The last three take a buffer. */
    synchronized void release(int what, BromoDirect.Memory buffer) {
        if (!used && what == ARRAYS || residence == 0) {
            return;
        }
        String failure = BromoNative.release(residence, new BromoHeap(null, this), what,
                                             buffer != null ? buffer.kept : 0);
        if (buffer == null) {
            used = false;
            arrays.clear();
            numbers = numbers.isEmpty() ? numbers : new IdentityHashMap<>();
        } else if (what == TO_CLOSE && buffer.kept != 0) {
            buffers.set(-buffer.kept / 2, null);
            unusedBuffers.add(-buffer.kept / 2);
            buffer.kept = 0;
        }
        if (failure != null) {
            throw new InternalError("Bromo lost results that were on a device: " + failure);
        }
    }

    /** Follows the C side's TraceSteps from a job. */
    boolean trace(BromoJob job, long steps, int count, long results) {
        Object[] found = new Object[count];
        for (int i = 0; i < count; i++) {
            long detail = UNSAFE.getLong(steps + (long) STEP_BYTES * i);
            int kind = BromoTable.intAt(steps, 4 * i + 2);
            Object subject = found[BromoTable.intAt(steps, 4 * i + 3)];
            long result = switch (kind) {
                case TRACE_JOB, TRACE_MIRROR, TRACE_FIELD -> {
                    found[i] = kind == TRACE_FIELD ? UNSAFE.getReference(subject, detail)
                        : kind == TRACE_JOB ? job : BromoClasses.classOf((int) detail);
                    yield 1;
                }
                case TRACE_CLASS -> (subject == null ? detail == 0
                    : detail != 0 && BromoClasses.classOf((int) detail) == subject.getClass()) ? 1 : 0;
                case TRACE_SAME -> subject == found[(int) detail] ? 1 : 0;
                case TRACE_NUMBER -> subject == null ? 0 : numberOf(subject, false);
                default -> BromoHeap.loadBits(subject, detail, kind - TRACE_BYTE);
            };
            if (result == 0 && kind < TRACE_BYTE) {
                return false;
            }
            UNSAFE.putLong(results + 8L * i, result);
        }
        return true;
    }
}
