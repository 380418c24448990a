package java.util.stream;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import jdk.internal.misc.Unsafe;
import jdk.internal.ref.CleanerFactory;

/**
 * The Java half of a residency (src/runtime/residency.h): numbers the arrays that may stay on a device. An
 * accelerator's buffer keeps its number until it is closed, and any other array until it is released.
 */
final class BromoStore {
    private static final Unsafe UNSAFE = BromoClasses.UNSAFE;
    /** A loop that swaps arrays, or passes them from stream to stream, has usually shown them all by then. */
    private static final int LAUNCHES_TO_SETTLE = 3;

    /** A bit for each cell whose arrays may stay. */
    int cells;
    /** 0 if there was no memory for one. */
    final long residency;

    /** Null for an accelerator, whose results are lost with its device. */
    private final BromoLog log;
    /** By the negated number. */
    private final List<Object> kept = new ArrayList<>();
    private final List<Integer> unusedNumbers = new ArrayList<>();
    private Map<Object, Integer> numbers = new IdentityHashMap<>();
    /** These three count from the last release. */
    private int launches;
    private long keptBytes;
    private boolean hasGrown;

    /** Frees the C side's residency. */
    private record Free(long residency) implements Runnable {
        @Override
        public void run() {
            BromoNative.freeResidency(residency);
        }
    }

    /** A scope's store can recover from a lost device. */
    BromoStore(boolean isScope) {
        log = isScope ? new BromoLog() : null;
        cells = isScope ? (1 << BromoLayout.CELL_COUNT) - 1 : 0;
        kept.add(null);
        residency = BromoNative.newResidency(isScope);
        if (residency != 0) {
            CleanerFactory.cleaner().register(this, new Free(residency));
        }
    }

    /** Gives the residency to a launch. */
    long use() {
        launches = Math.min(launches + 1, LAUNCHES_TO_SETTLE + 1);
        hasGrown = false;
        return residency;
    }

    /** Whether it keeps taking new arrays, whose predecessors the program may have dropped, and they fill the heap. */
    boolean isCrowdingHeap() {
        return hasGrown && launches >= LAUNCHES_TO_SETTLE && !BromoRoom.has(keptBytes);
    }

    Object objectAt(int number) {
        return kept.get(-number);
    }

    private int add(Object array) {
        if (unusedNumbers.isEmpty()) {
            kept.add(array);
            return 1 - kept.size();
        }
        int number = unusedNumbers.remove(unusedNumbers.size() - 1);
        kept.set(-number, array);
        return number;
    }

    private void remove(Integer number) {
        kept.set(-number, null);
        unusedNumbers.add(number);
    }

    synchronized void adopt(BromoDirect.Memory buffer) {
        buffer.kept = add(buffer);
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
        int cell = BromoLayout.CELL_DESCRIPTORS.indexOf(array instanceof Object[] ? 'L'
                : array instanceof boolean[] ? 'B' : array.getClass().getName().charAt(1));
        if ((cells >> cell & 1) == 0) {
            return 0;
        }
        int number = add(array);
        numbers.put(array, number);
        keptBytes += (long) Array.getLength(array) << BromoLayout.CELL_SHIFTS.charAt(cell) - '0';
        hasGrown = true;
        return number;
    }

    /** Makes the heap current, for the JVM to run items. Gives the store that later launches of the job may use. */
    BromoStore yieldToJvm() {
        if (log != null) {
            BromoBridgeScope.release();
            return null;
        }
        release(BromoLayout.RELEASE_ALL, null);
        return this;
    }

    /** Brings arrays home, as the C side's Release says. The kinds that are for one buffer take one. */
    synchronized void release(int what, BromoDirect.Memory buffer) {
        if (launches == 0 && what == BromoLayout.RELEASE_ARRAYS || residency == 0) {
            return;
        }
        int replays = 0;
        try {
            replays = BromoNative.release(residency, new BromoHeap(null, this), what, buffer != null ? buffer.kept : 0);
        } finally {
            if (buffer == null) {
                forgetArrays();
            } else if (what == BromoLayout.RELEASE_TO_CLOSE && buffer.kept != 0) {
                remove(buffer.kept);
                buffer.kept = 0;
            }
            if (log != null) {
                log.replay(replays);
            }
        }
    }

    private void forgetArrays() {
        if (!numbers.isEmpty()) {
            for (Integer number : numbers.values()) {
                remove(number);
            }
            numbers = new IdentityHashMap<>();
        }
        launches = 0;
        keptBytes = 0;
    }

    boolean log(BromoJob job, int position, long steps, int stepCount, int first, int count) {
        BromoLog.Entry entry = new BromoLog.Entry(job, first, count, stepCount);
        return trace(job, steps, stepCount, 0, entry) && log.put(position, entry);
    }

    /** Follows the C side's TraceSteps from a job. What they find goes to {@code results}, or else to the entry. */
    boolean trace(BromoJob job, long steps, int count, long results, BromoLog.Entry entry) {
        Object[] found = new Object[count];
        for (int i = 0; i < count; i++) {
            long step = steps + (long) BromoLayout.STEP_BYTES * i;
            long detail = UNSAFE.getLong(step + BromoLayout.STEP_DETAIL);
            int kind = UNSAFE.getInt(step + BromoLayout.STEP_KIND);
            Object subject = found[UNSAFE.getInt(step + BromoLayout.STEP_SUBJECT)];
            long result = switch (kind) {
                case BromoLayout.TRACE_JOB, BromoLayout.TRACE_MIRROR, BromoLayout.TRACE_FIELD -> {
                    found[i] = kind == BromoLayout.TRACE_FIELD ? UNSAFE.getReference(subject, detail)
                        : kind == BromoLayout.TRACE_JOB ? job : BromoClasses.classOf((int) detail);
                    yield 1;
                }
                case BromoLayout.TRACE_CLASS -> (subject == null ? detail == 0
                    : detail != 0 && BromoClasses.classOf((int) detail) == subject.getClass()) ? 1 : 0;
                case BromoLayout.TRACE_SAME -> subject == found[(int) detail] ? 1 : 0;
                case BromoLayout.TRACE_NUMBER -> subject == null ? 0 : entry != null ? 1 : numberOf(subject, false);
                default -> BromoHeap.loadBits(subject, detail, kind - BromoLayout.TRACE_BYTE);
            };
            if (result == 0 && kind < BromoLayout.TRACE_BYTE) {
                return false;
            }
            if (entry == null) {
                UNSAFE.putLong(results + 8L * i, result);
            } else if (kind == BromoLayout.TRACE_FIELD) {
                entry.addReference(subject, detail, found[i]);
            } else if (kind >= BromoLayout.TRACE_BYTE) {
                entry.addPrimitive(subject, detail, kind - BromoLayout.TRACE_BYTE, result);
            }
        }
        return true;
    }
}
