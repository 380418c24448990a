package dev.bromo.subst.math;

import static java.lang.Math.fma;

/** The exact remainders: of truncating division, as Java's % gives, and of division to nearest. */
public final class Remainder {
    private Remainder() {}

    public static double truncated(double x, double y) {
        return Bits.flipSign(ofMagnitudes(Math.abs(x), Math.abs(y)), Bits.of(x));
    }

    public static float truncated(float x, float y) {
        float a = Math.abs(x);
        float b = Math.abs(y);
        float quotient = a / b;
        float r = fma(-(float) Math.floor(quotient), b, a);
        r = r < 0 ? r + b : r;
        if (!(fma(b, 0, quotient) < 0x1p23f)) { // b * 0 is NaN for an infinite b
            r = (float) ofDistantMagnitudes(a, b);
        }
        return Float.intBitsToFloat(Float.floatToRawIntBits(r) | Float.floatToRawIntBits(x) & Integer.MIN_VALUE);
    }

    public static double nearest(double x, double y) {
        double b = Math.abs(y);
        // Removing an even multiple of b leaves a quotient of 0, 1 or 2. Ties avoid 1.
        double r = ofMagnitudes(Math.abs(x), b + b);
        double once = r - b;
        double reduced = once + once >= b ? once - b : once;
        return Bits.flipSign(r + r > b ? reduced : r, Bits.of(x));
    }

    private static double ofMagnitudes(double a, double b) {
        double r = step(a, b);
        if (!(fma(b, 0, a / b) < 0x1p52)) { // b * 0 is NaN for an infinite b
            r = ofDistantMagnitudes(a, b);
        }
        return r;
    }

    /** Handles every case, 50 bits of the quotient at a time. */
    private static double ofDistantMagnitudes(double a, double b) {
        if (!(a < Double.POSITIVE_INFINITY && b > 0)) {
            return Double.NaN;
        }
        long fraction = Bits.normalized(b) & Bits.FRACTION;
        double r = a;
        while (r >= b) {
            double multiple = Bits.toDouble(Bits.of(r) & Bits.EXPONENT | fraction) * 0x1p-50;
            r = step(r, r >= b * 0x1p52 ? multiple : b);
        }
        return r;
    }

    /** a modulo b, if a / b is below 2^53. The rounded quotient is then right, or one too large. */
    private static double step(double a, double b) {
        double r = fma(-Math.floor(a / b), b, a);
        return r < 0 ? r + b : r;
    }
}
