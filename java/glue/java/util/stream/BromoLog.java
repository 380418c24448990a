package java.util.stream;

import java.util.ArrayList;
import java.util.List;

/**
 * The launches whose results are only on a device. The heap's arrays are as they were before the first, so if the
 * device fails, the JVM can run them all again.
 */
final class BromoLog {
    private static final long MOST_BYTES = 16 << 20;
    /** For a job's own objects, and an entry's. */
    private static final int BYTES_PER_ENTRY = 512;

    private final List<Entry> entries = new ArrayList<>();

    /** Some items of a job, and what the fields that they read held at the time. Each field has a position. */
    static final class Entry {
        private static final int REFERENCE = -1;

        private final BromoJob job;
        private final int first;
        private final int count;
        /** By position: the holder, and the value if it is a reference. */
        private final Object[] objects;
        /** By position: the offset, the log2 of the size or REFERENCE, and the bits of a primitive. */
        private final long[] numbers;
        private int fields;
        /** Of this entry and all before it. */
        private long bytes;

        Entry(BromoJob job, int first, int count, int mostFields) {
            this.job = job;
            this.first = first;
            this.count = count;
            objects = new Object[2 * mostFields];
            numbers = new long[3 * mostFields];
        }

        void addReference(Object holder, long offset, Object value) {
            objects[2 * fields + 1] = value;
            addPrimitive(holder, offset, REFERENCE, 0);
        }

        void addPrimitive(Object holder, long offset, int shift, long bits) {
            objects[2 * fields] = holder;
            numbers[3 * fields] = offset;
            numbers[3 * fields + 1] = shift;
            numbers[3 * fields + 2] = bits;
            fields++;
        }

        /** Exchanges a field's present value with the recorded one. */
        private void exchange(int field) {
            Object holder = objects[2 * field];
            long offset = numbers[3 * field];
            int shift = (int) numbers[3 * field + 1];
            if (shift == REFERENCE) {
                Object present = BromoClasses.UNSAFE.getReference(holder, offset);
                if (present != objects[2 * field + 1]) {
                    BromoClasses.UNSAFE.putReference(holder, offset, objects[2 * field + 1]);
                }
                objects[2 * field + 1] = present;
            } else {
                long present = BromoHeap.loadBits(holder, offset, shift);
                if (present != numbers[3 * field + 2]) {
                    BromoHeap.storeBits(holder, offset, shift, numbers[3 * field + 2]);
                }
                numbers[3 * field + 2] = present;
            }
        }

        /** A loop may have changed a field between launches, as it does when it swaps two arrays. */
        private void replay() {
            for (int field = 0; field < fields; field++) {
                exchange(field);
            }
            try {
                BromoPool.runItems(job, first, count, false);
            } finally {
                for (int field = fields - 1; field >= 0; field--) {
                    exchange(field);
                }
            }
        }
    }

    /** Ends the log with this entry, at {@code position}. False if that would keep too much alive. */
    boolean put(int position, Entry entry) {
        while (entries.size() > position) {
            entries.remove(entries.size() - 1);
        }
        long results = entry.job instanceof BromoFold ? (long) Long.BYTES * entry.job.count : 0;
        entry.bytes = (position > 0 ? entries.get(position - 1).bytes : 0) + BYTES_PER_ENTRY + results;
        // Each new megabyte is checked once.
        boolean isKnownToFit = position > 0 && entry.bytes >> 20 == entries.get(position - 1).bytes >> 20;
        return entry.bytes <= MOST_BYTES && (isKnownToFit || BromoRoom.has(entry.bytes)) && entries.add(entry);
    }

    /** Runs the first {@code count} entries on the JVM, and empties the log. */
    void replay(int count) {
        Entry[] due = count > 0 ? entries.subList(0, count).toArray(new Entry[0]) : null;
        entries.clear();
        for (int i = 0; i < count; i++) {
            due[i].replay();
        }
    }
}
