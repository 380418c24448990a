package dev.bromo;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;

/** A {@link Buffer} of {@code int} values. */
public final class IntArray extends Buffer {
    IntArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.asIntBuffer(), int[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static IntArray viewOf(ByteBuffer bytes) {
        return new IntArray(null, bytes);
    }

    /** Reads an element. */
    public int get(int index) {
        return isOnDevice() ? ((int[]) storage)[index] : ((IntBuffer) readable()).get(checked(index));
    }

    /** Writes an element. */
    public void set(int index, int value) {
        if (isOnDevice()) {
            ((int[]) storage)[index] = value;
        } else {
            ((IntBuffer) writable()).put(checked(index), value);
        }
    }

    /** Copies all of {@code source} to the elements from {@code first} on. */
    public void copyFrom(int[] source, int first) {
        ((IntBuffer) writable()).put(first, source);
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(int[] target, int first) {
        ((IntBuffer) readable()).get(first, target);
    }

    /** Gives a copy of all the elements. */
    public int[] toArray() {
        int[] copy = new int[length()];
        copyTo(copy, 0);
        return copy;
    }
}
