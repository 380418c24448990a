package dev.bromo.subst.math;

import static java.lang.Math.fma;

/**
 * sin, cos and tan. Each writes its argument as quadrant * pi / 2 + r - excess, where |r| is at most pi / 4 and excess
 * is tiny. The excess is subtracted so that -0.0 keeps its sign.
 *
 * <p>The main path is unconditional and the same for sin and cos, so that a call of each on one argument shares it.
 */
public final class Trigonometry {
    static final double HALF_PI_HIGH = 0x1.921fb54442d18p+0;
    static final double HALF_PI_LOW = 0x1.1a62633145c07p-54;

    /** HALF_PI_LOW in two parts. The first is short, so that its product with a quadrant is exact. */
    private static final double HALF_PI_SECOND = 0x1.1a62633000000p-54;
    private static final double HALF_PI_THIRD = 0x1.45c06e0e68948p-86;

    private static final double TWO_OVER_PI = 0x1.45f306dc9c883p-1;
    private static final double FAST_LIMIT = 0x1p23;

    /** The coefficient of -r^3 in the sine polynomial. */
    private static final double SINE_CUBIC = 0x1.5555555555548p-3;

    private static final int SIN = 0;
    private static final int COS = 1;
    private static final int TAN = 2;

    private Trigonometry() {}

    public static double sin(double x) {
        return evaluate(SIN, x);
    }

    public static double cos(double x) {
        return evaluate(COS, x);
    }

    public static double tan(double x) {
        return x == 0 ? x : evaluate(TAN, x);
    }

    private static double evaluate(int function, double x) {
        double rounded = fma(x, TWO_OVER_PI, Bits.ROUNDER);
        double quadrant = rounded - Bits.ROUNDER;
        double first = fma(quadrant, -HALF_PI_HIGH, x); // exact
        double r = fma(quadrant, -HALF_PI_SECOND, first);
        double excess = fma(quadrant, HALF_PI_THIRD, fma(quadrant, HALF_PI_SECOND, r - first));
        double result = reduced(function, Bits.of(rounded), r, excess);
        if (Math.abs(x) >= FAST_LIMIT) {
            result = huge(function, x);
        }
        return result;
    }

    /** Payne and Hanek's reduction: multiplies by just those 192 bits of 2 / pi that affect the angle. */
    private static double huge(int function, double x) {
        long bits = Bits.of(x);
        int position = (int) ((bits & Bits.EXPONENT) >>> 52) - 1013;
        long magnitude = bits & Bits.FRACTION | Bits.MIN_NORMAL;
        long middle = TwoOverPi.bitsAt(position + 64);

        // |x| * 2 / pi modulo 4, with 126 bits after the point.
        long partial = magnitude * middle;
        long low = partial + multiplyHigh(magnitude, TwoOverPi.bitsAt(position + 128));
        long carry = (partial & ~low) >>> 63; // the addend is below 2^53
        long high = magnitude * TwoOverPi.bitsAt(position) + multiplyHigh(magnitude, middle) + carry;
        long quadrant = (high + (1L << 61)) >>> 62;

        // The signed distance from that quadrant, in three exact pieces.
        double a = (high << 2 >> 13) * 0x1p-51;
        double b = ((high & 0x7ff) << 40 | low >>> 24) * 0x1p-102;
        double c = (low & 0xffffff) * 0x1p-126;
        double turn = a + b;
        double turnLow = ((a - turn) + b) + c;

        double productLow = fma(turn, HALF_PI_LOW, turnLow * HALF_PI_HIGH);
        double r = fma(turn, HALF_PI_HIGH, productLow);
        double excess = fma(-turn, HALF_PI_HIGH, r) - productLow;
        double result = reduced(function, quadrant, r, excess) + (x - x); // NaN for an infinity
        return function == COS ? result : Bits.flipSign(result, bits);
    }

    /** The high half of the product of a positive number and an unsigned one. */
    private static long multiplyHigh(long positive, long unsigned) {
        return Math.multiplyHigh(positive, unsigned) + (unsigned < 0 ? positive : 0);
    }

    private static double reduced(int function, long quadrant, double r, double excess) {
        double z = r * r;
        double minusHalf = -0.5 * r;
        double cosineHead = fma(minusHalf, r, 1);
        double cosineTail = fma(z * z, cosineTerm(z), fma(r, excess, fma(minusHalf, r, 1 - cosineHead)));
        if (function == TAN) {
            return tangent(quadrant, r, excess, cosineHead, cosineTail);
        }
        double sine = r - fma(r * z, fma(z, sineTerm(z), SINE_CUBIC), excess);
        double cosine = cosineHead + cosineTail;
        long shifted = function == COS ? quadrant + 1 : quadrant;
        return Bits.flipSign((shifted & 1) == 0 ? sine : cosine, shifted << 62);
    }

    /** Divides sine by cosine, each held in two doubles. */
    private static double tangent(long quadrant, double r, double excess, double cosineHead, double cosineTail) {
        double cosine = cosineHead + cosineTail;
        double cosineLow = (cosineHead - cosine) + cosineTail;

        double z = r * r;
        double cube = r * z;
        double cubeLow = fma(fma(r, r, -z), r, fma(r, z, -cube));
        double sineHead = fma(cube, -SINE_CUBIC, r);
        double sineTail = fma(cubeLow, -SINE_CUBIC, fma(cube, -SINE_CUBIC, r - sineHead));
        sineTail = fma(-cube * z, sineTerm(z), fma(-excess, cosine, sineTail));
        double sine = sineHead + sineTail;
        double sineLow = (sineHead - sine) + sineTail;

        boolean even = (quadrant & 1) == 0;
        double top = even ? sine : cosine;
        double topLow = even ? sineLow : cosineLow;
        double bottom = even ? cosine : sine;
        double bottomLow = even ? cosineLow : sineLow;
        double inverse = 1 / bottom;
        double ratio = top * inverse;
        double residual = fma(-ratio, bottomLow, fma(-ratio, bottom, top) + topLow);
        return Bits.flipSign(fma(residual, inverse, ratio), quadrant << 63);
    }

    /** (r - SINE_CUBIC r^3 - sin r) / r^5 for z = r^2 < 0.6169. Relative error in sin r: 2^-57.8. */
    private static double sineTerm(double z) {
        double p = fma(z, -0x1.5d8b557bd40f0p-33, 0x1.ae5e4b83e6e3ep-26);
        p = fma(z, p, -0x1.71de35552b85dp-19);
        p = fma(z, p, 0x1.a01a019be921ap-13);
        return fma(z, p, -0x1.111111110f730p-7);
    }

    /** (cos r - 1 + r^2 / 2) / r^4 for z = r^2 < 0.6169. Relative error in cos r: 2^-63.9. */
    private static double cosineTerm(double z) {
        double p = fma(z, -0x1.8fa689d636fa1p-37, 0x1.1ee9dbdbd0ffdp-29);
        p = fma(z, p, -0x1.27e4f7f1a71f3p-22);
        p = fma(z, p, 0x1.a01a019c8f449p-16);
        p = fma(z, p, -0x1.6c16c16c15016p-10);
        return fma(z, p, 0x1.555555555554bp-5);
    }
}
