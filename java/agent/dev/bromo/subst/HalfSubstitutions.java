package dev.bromo.subst;

/** Conversions of IEEE 754 binary16 values, whose branches all become selects. These also run on the JVM. */
public final class HalfSubstitutions {
    private static final int SIGN = 0x8000;
    private static final int LEAST_NORMAL = 0x400;
    private static final int INFINITY = 0x7C00;
    private static final int QUIET_NAN = 0x7E00;
    /** The bits of a float's significand that a half lacks. */
    private static final int DROPPED = 13;
    private static final int REBIAS = 127 - 15 << 23;

    private HalfSubstitutions() {}

    /** Replaces {@code Float.float16ToFloat}. No step makes a subnormal float, which some processors are slow at. */
    public static float float16ToFloat(short half) {
        int magnitude = half & SIGN - 1;
        int normal = (magnitude << DROPPED) + (magnitude >= INFINITY ? 2 * REBIAS : REBIAS);
        int subnormal = Float.floatToRawIntBits(magnitude * 0x1p-24f);
        return Float.intBitsToFloat((magnitude < LEAST_NORMAL ? subnormal : normal) | (half & SIGN) << 16);
    }

    /** Replaces {@code Float.floatToFloat16}: the nearest half, with ties to even. */
    public static short floatToFloat16(float value) {
        float magnitude = Math.abs(value);
        int bits = Float.floatToRawIntBits(magnitude);
        int normal = bits - REBIAS + (1 << DROPPED - 1) - 1 + (bits >> DROPPED & 1) >> DROPPED;
        // A float near 0.5 has the spacing of subnormal halves.
        int subnormal = Float.floatToRawIntBits(magnitude + 0.5f) - Float.floatToRawIntBits(0.5f);
        int half = value != value ? QUIET_NAN : magnitude < 0x1p-14f ? subnormal : Math.min(normal, INFINITY);
        return (short) (half | Float.floatToRawIntBits(value) >> 16 & SIGN);
    }
}
