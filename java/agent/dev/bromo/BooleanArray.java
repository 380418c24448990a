package dev.bromo;

import java.nio.ByteBuffer;

/** A {@link Buffer} of {@code boolean} values, a byte each. */
public final class BooleanArray extends Buffer {
    BooleanArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.slice(), byte[].class);
    }

    /** Views the remaining bytes. Any but 0 is true. */
    public static BooleanArray viewOf(ByteBuffer bytes) {
        return new BooleanArray(null, bytes);
    }

    /** Reads an element. */
    public boolean get(int index) {
        return (isOnDevice() ? ((byte[]) storage)[index] : ((ByteBuffer) readable()).get(checked(index))) != 0;
    }

    /** Writes an element. */
    public void set(int index, boolean value) {
        byte bits = (byte) (value ? 1 : 0);
        if (isOnDevice()) {
            ((byte[]) storage)[index] = bits;
        } else {
            ((ByteBuffer) writable()).put(checked(index), bits);
        }
    }

    /** Copies all of {@code source} to the elements from {@code first} on. */
    public void copyFrom(boolean[] source, int first) {
        checkRange(first, source.length);
        for (int i = 0; i < source.length; i++) {
            set(first + i, source[i]);
        }
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(boolean[] target, int first) {
        checkRange(first, target.length);
        for (int i = 0; i < target.length; i++) {
            target[i] = get(first + i);
        }
    }

    /** Gives a copy of all the elements. */
    public boolean[] toArray() {
        boolean[] copy = new boolean[length()];
        copyTo(copy, 0);
        return copy;
    }
}
