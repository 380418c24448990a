package dev.bromo;

import java.nio.ByteBuffer;
import java.nio.ShortBuffer;

/** A {@link Buffer} of IEEE 754 binary16 values, which are read and written as {@code float}s. */
public final class HalfArray extends Buffer {
    private static final int SIGN = 0x8000;
    private static final int INFINITY = 0x7C00;
    private static final int QUIET_NAN = 0x7E00;
    /** The bits of a float's significand that a half lacks. */
    private static final int DROPPED = 13;
    private static final int REBIAS = 127 - 15 << 23;

    HalfArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.asShortBuffer(), short[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static HalfArray viewOf(ByteBuffer bytes) {
        return new HalfArray(null, bytes);
    }

    /** Reads an element, exactly. */
    public float get(int index) {
        int bits = isOnDevice() ? ((short[]) storage)[index] : ((ShortBuffer) readable()).get(checked(index));
        int magnitude = bits & SIGN - 1;
        // The product corrects the exponent's bias, of subnormal values too.
        float value = magnitude >= INFINITY ? Float.intBitsToFloat(magnitude << DROPPED | 0x7F800000)
            : Float.intBitsToFloat(magnitude << DROPPED) * 0x1p112f;
        return Float.intBitsToFloat(Float.floatToRawIntBits(value) | (bits & SIGN) << 16);
    }

    /** Writes the nearest half, with ties to even. */
    public void set(int index, float value) {
        float magnitude = Math.abs(value);
        int bits = Float.floatToRawIntBits(magnitude);
        int normal = bits - REBIAS + (1 << DROPPED - 1) - 1 + (bits >> DROPPED & 1) >> DROPPED;
        // A float near 0.5 has the spacing of subnormal halves.
        int subnormal = Float.floatToRawIntBits(magnitude + 0.5f) - Float.floatToRawIntBits(0.5f);
        int half = value != value ? QUIET_NAN : magnitude < 0x1p-14f ? subnormal : Math.min(normal, INFINITY);
        short stored = (short) (half | Float.floatToRawIntBits(value) >> 16 & SIGN);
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
