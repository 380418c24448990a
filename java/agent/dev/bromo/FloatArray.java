package dev.bromo;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;

/** A {@link Buffer} of {@code float} values. */
public final class FloatArray extends Buffer {
    FloatArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.asFloatBuffer(), float[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static FloatArray viewOf(ByteBuffer bytes) {
        return new FloatArray(null, bytes);
    }

    /** Reads an element. */
    public float get(int index) {
        return isOnDevice() ? ((float[]) storage)[index] : ((FloatBuffer) readable()).get(checked(index));
    }

    /** Writes an element. */
    public void set(int index, float value) {
        if (isOnDevice()) {
            ((float[]) storage)[index] = value;
        } else {
            ((FloatBuffer) writable()).put(checked(index), value);
        }
    }

    /** Copies all of {@code source} to the elements from {@code first} on. */
    public void copyFrom(float[] source, int first) {
        ((FloatBuffer) writable()).put(first, source);
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(float[] target, int first) {
        ((FloatBuffer) readable()).get(first, target);
    }

    /** Gives a copy of all the elements. */
    public float[] toArray() {
        float[] copy = new float[length()];
        copyTo(copy, 0);
        return copy;
    }
}
