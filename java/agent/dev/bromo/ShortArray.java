package dev.bromo;

import java.nio.ByteBuffer;
import java.nio.ShortBuffer;

/** A {@link Buffer} of {@code short} values. */
public final class ShortArray extends Buffer {
    ShortArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.asShortBuffer(), short[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static ShortArray viewOf(ByteBuffer bytes) {
        return new ShortArray(null, bytes);
    }

    /** Reads an element. */
    public short get(int index) {
        return isOnDevice() ? ((short[]) storage)[index] : ((ShortBuffer) readable()).get(checked(index));
    }

    /** Writes an element. */
    public void set(int index, short value) {
        if (isOnDevice()) {
            ((short[]) storage)[index] = value;
        } else {
            ((ShortBuffer) writable()).put(checked(index), value);
        }
    }

    /** Copies all of {@code source} to the elements from {@code first} on. */
    public void copyFrom(short[] source, int first) {
        ((ShortBuffer) writable()).put(first, source);
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(short[] target, int first) {
        ((ShortBuffer) readable()).get(first, target);
    }

    /** Gives a copy of all the elements. */
    public short[] toArray() {
        short[] copy = new short[length()];
        copyTo(copy, 0);
        return copy;
    }
}
