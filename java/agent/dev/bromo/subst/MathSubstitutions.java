package dev.bromo.subst;

import dev.bromo.subst.math.Exponential;
import dev.bromo.subst.math.Hyperbolic;
import dev.bromo.subst.math.InverseTrigonometry;
import dev.bromo.subst.math.Logarithm;
import dev.bromo.subst.math.Power;
import dev.bromo.subst.math.Remainder;
import dev.bromo.subst.math.Trigonometry;

/**
 * What the compiler inlines for the methods of {@link Math} with the same name and descriptor, on every target.
 *
 * <p>Each meets the specification of its original, semi-monotonicity included; tests/math checks them against MPFR.
 * They run many lanes in lockstep, so a main path is straight-line code without tables, and rare cases sit behind a
 * branch. The order of floating-point operations matters throughout. Nothing here may allocate, throw, recurse or
 * apply % to floating-point values.
 */
public final class MathSubstitutions {
    private MathSubstitutions() {}

    public static double exp(double x) {
        return Exponential.exp(x);
    }

    public static double expm1(double x) {
        return Exponential.expm1(x);
    }

    public static double log(double x) {
        return Logarithm.log(x);
    }

    public static double log10(double x) {
        return Logarithm.log10(x);
    }

    public static double log1p(double x) {
        return Logarithm.log1p(x);
    }

    public static double pow(double x, double y) {
        return Power.pow(x, y);
    }

    public static double cbrt(double x) {
        return Power.cbrt(x);
    }

    public static double hypot(double x, double y) {
        return Power.hypot(x, y);
    }

    public static double sin(double x) {
        return Trigonometry.sin(x);
    }

    public static double cos(double x) {
        return Trigonometry.cos(x);
    }

    public static double tan(double x) {
        return Trigonometry.tan(x);
    }

    public static double asin(double x) {
        return InverseTrigonometry.asin(x);
    }

    public static double acos(double x) {
        return InverseTrigonometry.acos(x);
    }

    public static double atan(double x) {
        return InverseTrigonometry.atan(x);
    }

    public static double atan2(double y, double x) {
        return InverseTrigonometry.atan2(y, x);
    }

    public static double sinh(double x) {
        return Hyperbolic.sinh(x);
    }

    public static double cosh(double x) {
        return Hyperbolic.cosh(x);
    }

    public static double tanh(double x) {
        return Hyperbolic.tanh(x);
    }

    public static double IEEEremainder(double x, double y) {
        return Remainder.nearest(x, y);
    }

    /** The % operator. */
    public static double remainder(double x, double y) {
        return Remainder.truncated(x, y);
    }

    /** The % operator. */
    public static float remainder(float x, float y) {
        return Remainder.truncated(x, y);
    }

    public static long round(double x) {
        double floor = Math.floor(x); // not of x + 0.5, which can round up to an integer
        return (long) (x - floor >= 0.5 ? floor + 1 : floor);
    }

    public static int round(float x) {
        float floor = (float) Math.floor(x);
        return (int) (x - floor >= 0.5f ? floor + 1 : floor);
    }

    // In min and max the two selections differ only for zeros and NaN. Or-ing their bits keeps a NaN and prefers -0.0;
    // max then clears a sign that only one of them has.

    public static double min(double x, double y) {
        long first = Double.doubleToRawLongBits(x < y ? x : y);
        long second = Double.doubleToRawLongBits(y < x ? y : x);
        return Double.longBitsToDouble(first | second);
    }

    public static float min(float x, float y) {
        int first = Float.floatToRawIntBits(x < y ? x : y);
        int second = Float.floatToRawIntBits(y < x ? y : x);
        return Float.intBitsToFloat(first | second);
    }

    public static double max(double x, double y) {
        long first = Double.doubleToRawLongBits(x > y ? x : y);
        long second = Double.doubleToRawLongBits(y > x ? y : x);
        return Double.longBitsToDouble(first & second | (first | second) & Long.MAX_VALUE);
    }

    public static float max(float x, float y) {
        int first = Float.floatToRawIntBits(x > y ? x : y);
        int second = Float.floatToRawIntBits(y > x ? y : x);
        return Float.intBitsToFloat(first & second | (first | second) & Integer.MAX_VALUE);
    }
}
