package dev.bromo.subst.math;

/** The layout of a double, and sign operations on it. */
final class Bits {
    static final long SIGN = Long.MIN_VALUE;
    static final long EXPONENT = 0x7ffL << 52;
    static final long FRACTION = (1L << 52) - 1;
    static final long MIN_NORMAL = 1L << 52;

    /** Adding this rounds to an integer, and leaves that integer in the low bits of the sum. */
    static final double ROUNDER = 0x1.8p52;

    private Bits() {}

    /** Tells the compiler that this path is too rare to be computed in advance. */
    static double rare(double x) {
        return x;
    }

    static long of(double x) {
        return Double.doubleToRawLongBits(x);
    }

    static double toDouble(long bits) {
        return Double.longBitsToDouble(bits);
    }

    /** The bits of a positive x, with a subnormal normalised: its exponent field then wraps below zero. */
    static long normalized(double x) {
        long scaled = of(x * 0x1p54) - (54L << 52);
        return x < Double.MIN_NORMAL ? scaled : of(x);
    }

    /** Whether the bits lie outside [low, high), in one signed comparison. */
    static boolean outside(long bits, long low, long high) {
        return bits + (SIGN - low) >= high + (SIGN - low);
    }

    /** Negates x if the top bit of sign is set. */
    static double flipSign(double x, long sign) {
        return toDouble(of(x) ^ (sign & SIGN));
    }

    /** x * 2^n, where x and the result are both normal. Only the low 12 bits of n count. */
    static double scale(double x, long n) {
        return toDouble(of(x) + (n << 52));
    }
}
