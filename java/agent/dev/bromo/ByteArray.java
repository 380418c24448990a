package dev.bromo;

import java.nio.ByteBuffer;

/** A {@link Buffer} of {@code byte} values. */
public final class ByteArray extends Buffer {
    ByteArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.slice(), byte[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static ByteArray viewOf(ByteBuffer bytes) {
        return new ByteArray(null, bytes);
    }

    /** Reads an element. */
    public byte get(int index) {
        return isOnDevice() ? ((byte[]) storage)[index] : ((ByteBuffer) readable()).get(checked(index));
    }

    /** Writes an element. */
    public void set(int index, byte value) {
        if (isOnDevice()) {
            ((byte[]) storage)[index] = value;
        } else {
            ((ByteBuffer) writable()).put(checked(index), value);
        }
    }

    /** Copies all of {@code source} to the elements from {@code first} on. */
    public void copyFrom(byte[] source, int first) {
        ((ByteBuffer) writable()).put(first, source);
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(byte[] target, int first) {
        ((ByteBuffer) readable()).get(first, target);
    }

    /** Gives a copy of all the elements. */
    public byte[] toArray() {
        byte[] copy = new byte[length()];
        copyTo(copy, 0);
        return copy;
    }
}
