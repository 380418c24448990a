package dev.bromo;

import dev.bromo.subst.HalfSubstitutions;
import java.nio.ByteBuffer;
import java.nio.ShortBuffer;

/** A {@link Buffer} of IEEE 754 binary16 values, which are read and written as {@code float}s. */
public final class HalfArray extends Buffer {
    HalfArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.asShortBuffer(), short[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static HalfArray viewOf(ByteBuffer bytes) {
        return new HalfArray(null, bytes);
    }

    /** Reads an element, exactly. */
    public float get(int index) {
        return HalfSubstitutions.float16ToFloat(
            isOnDevice() ? ((short[]) storage)[index] : ((ShortBuffer) readable()).get(checked(index)));
    }

    /** Writes the nearest half, with ties to even. */
    public void set(int index, float value) {
        short stored = HalfSubstitutions.floatToFloat16(value);
        if (isOnDevice()) {
            ((short[]) storage)[index] = stored;
        } else {
            ((ShortBuffer) writable()).put(checked(index), stored);
        }
    }

    /** Rounds all of {@code source} into the elements from {@code first} on. */
    public void copyFrom(float[] source, int first) {
        checkRange(first, source.length);
        for (int i = 0; i < source.length; i++) {
            set(first + i, source[i]);
        }
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(float[] target, int first) {
        checkRange(first, target.length);
        for (int i = 0; i < target.length; i++) {
            target[i] = get(first + i);
        }
    }

    /** Gives a copy of all the elements. */
    public float[] toArray() {
        float[] copy = new float[length()];
        copyTo(copy, 0);
        return copy;
    }
}
