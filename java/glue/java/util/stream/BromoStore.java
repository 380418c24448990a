package java.util.stream;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import jdk.internal.ref.CleanerFactory;

/**
 * The Java half of a residency (src/runtime/residency.h): numbers the arrays that may stay on a device. An
 * accelerator's buffer keeps its number until it is closed, and any other array until it is released.
 */
final class BromoStore {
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
        if (this == BromoBridgeScope.store()) {
            BromoBridgeScope.release();
            return null;
        }
        release(log != null ? BromoLayout.RELEASE_ARRAYS : BromoLayout.RELEASE_ALL, null);
        return log != null ? null : this;
    }

    /** Forgets what the device has made of a temporary array. No launch may follow before the next release. */
    synchronized void discard(Object array) {
        int number = numberOf(array, false);
        if (number != 0) {
            int replays = BromoNative.release(residency, new BromoHeap(null, this), BromoLayout.RELEASE_TO_DISCARD,
                    number);
            if (replays > 0) {
                log.replay(replays);
            }
        }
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

    boolean log(int position, BromoLog.Entry entry) {
        return log.put(position, entry);
    }
}
