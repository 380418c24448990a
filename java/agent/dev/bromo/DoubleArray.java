package dev.bromo;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/** A {@link Buffer} of {@code double} values. */
public final class DoubleArray extends Buffer {
    DoubleArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.asDoubleBuffer(), double[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static DoubleArray viewOf(ByteBuffer bytes) {
        return new DoubleArray(null, bytes);
    }

    /** Reads an element. */
    public double get(int index) {
        return isOnDevice() ? ((double[]) storage)[index] : ((DoubleBuffer) readable()).get(checked(index));
    }

    /** Writes an element. */
    public void set(int index, double value) {
        if (isOnDevice()) {
            ((double[]) storage)[index] = value;
        } else {
            ((DoubleBuffer) writable()).put(checked(index), value);
        }
    }

    /** Copies all of {@code source} to the elements from {@code first} on. */
    public void copyFrom(double[] source, int first) {
        ((DoubleBuffer) writable()).put(first, source);
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(double[] target, int first) {
        ((DoubleBuffer) readable()).get(first, target);
    }

    /** Gives a copy of all the elements. */
    public double[] toArray() {
        double[] copy = new double[length()];
        copyTo(copy, 0);
        return copy;
    }
}
