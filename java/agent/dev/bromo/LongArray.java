package dev.bromo;

import java.nio.ByteBuffer;
import java.nio.LongBuffer;

/** A {@link Buffer} of {@code long} values. */
public final class LongArray extends Buffer {
    LongArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.asLongBuffer(), long[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static LongArray viewOf(ByteBuffer bytes) {
        return new LongArray(null, bytes);
    }

    /** Reads an element. */
    public long get(int index) {
        return isOnDevice() ? ((long[]) storage)[index] : ((LongBuffer) readable()).get(checked(index));
    }

    /** Writes an element. */
    public void set(int index, long value) {
        if (isOnDevice()) {
            ((long[]) storage)[index] = value;
        } else {
            ((LongBuffer) writable()).put(checked(index), value);
        }
    }

    /** Copies all of {@code source} to the elements from {@code first} on. */
    public void copyFrom(long[] source, int first) {
        ((LongBuffer) writable()).put(first, source);
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(long[] target, int first) {
        ((LongBuffer) readable()).get(first, target);
    }

    /** Gives a copy of all the elements. */
    public long[] toArray() {
        long[] copy = new long[length()];
        copyTo(copy, 0);
        return copy;
    }
}
