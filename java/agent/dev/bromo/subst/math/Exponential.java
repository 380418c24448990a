package dev.bromo.subst.math;

import static java.lang.Math.fma;

/** exp, expm1 and the second half of pow. Each writes its argument as k ln 2 + r, with |r| at most ln 2 / 2. */
public final class Exponential {
    /** Below this magnitude, e^x and e^x / 2 are normal numbers. */
    static final double NORMAL_LIMIT = 707;

    private static final double LOG2_E = 0x1.71547652b82fep+0;

    private Exponential() {}

    public static double exp(double x) {
        return scaledExp(x, 0);
    }

    public static double expm1(double x) {
        return x == 0 ? x : scaledExpm1(x, 0);
    }

    /** e^x * 2^shift, for a shift of 0 or -1. */
    static double scaledExp(double x, int shift) {
        double rounded = fma(x, LOG2_E, Bits.ROUNDER);
        double k = rounded - Bits.ROUNDER;
        double rHigh = fma(k, -Logarithm.LN2_HIGH, x); // exact
        double rLow = k * -Logarithm.LN2_LOW;
        double r = rHigh + rLow;
        // Plain Horner steps to the end would be shorter, but are not monotonic for small negative x.
        double mantissa = 1 + (rHigh + fma(r * r, quadraticTerm(r), rLow));
        return scaleResult(mantissa, Bits.of(rounded) + shift, x);
    }

    /**
     * 2^((high + low) / LN2_HIGH), which is nearly e^(high + low).
     *
     * <p>The argument of pow can move in steps far below an ulp of the result. So r is rounded to one double, and what
     * follows is monotonic in r. Treating LN2_HIGH as ln 2 makes the result step up, by 0.15 ulp, wherever k does.
     */
    static double expOfSum(double high, double low) {
        double rounded = fma(high, LOG2_E, Bits.ROUNDER);
        double r = fma(rounded - Bits.ROUNDER, -Logarithm.LN2_HIGH, high) + low;
        double head = 1 + r;
        double mantissa = head + fma(r * r, quadraticTerm(r), (1 - head) + r);
        return scaleResult(mantissa, Bits.of(rounded), high);
    }

    /** (e^x - 1) * 2^shift, for a shift of 0 or -1. Loses the sign of zero. */
    static double scaledExpm1(double x, int shift) {
        double clamped = x < -38 ? -38 : x;
        clamped = clamped > 710.5 ? 710.5 : clamped;
        double rounded = fma(clamped, LOG2_E, Bits.ROUNDER);
        double k = rounded - Bits.ROUNDER;
        double r = fma(k, -Logarithm.LN2_HIGH, clamped); // exact

        // e^r - 1 = high + low
        double half = 0.5 * r;
        double high = fma(half, r, r);
        double low = fma(r * r * r, cubicTerm(r), fma(half, r, r - high));
        low = fma(k * -Logarithm.LN2_LOW, 1 + (high + low), low);

        // The result is 2^k (offset + high + low), with offset = 1 - 2^-k.
        double inverse = k > 100 ? 0 : Bits.scale(1, -Bits.of(rounded));
        double offset = 1 - inverse;
        double offsetLow = k < 0 ? 1 - (offset + inverse) : (1 - offset) - inverse;
        double head = offset + high;
        double sum = head + (((offset - head) + high) + (low + offsetLow));
        return (sum * 4) * Bits.scale(0.25, Bits.of(rounded) + shift); // 2^k itself may overflow
    }

    /** mantissa * 2^k, where x is the logarithm of the result and k sits in the low bits of its argument. */
    private static double scaleResult(double mantissa, long k, double x) {
        double result = Bits.scale(mantissa, k);
        if (!(Math.abs(x) < NORMAL_LIMIT)) {
            double toward = x > 0 ? 0x1p100 : 0x1p-100;
            double scaled = Bits.scale(Bits.rare(mantissa), x > 0 ? k - 100 : k + 100) * toward;
            double limit = x < 0 ? 0 : x + Double.POSITIVE_INFINITY;
            result = Math.abs(x) < 750 ? scaled : limit;
        }
        return result;
    }

    /** (e^r - 1 - r) / r^2 for |r| < 0.3467. Relative error in e^r: 2^-57.8. */
    private static double quadraticTerm(double r) {
        double square = r * r;
        double even = fma(square, 0x1.28ae10fc92d74p-22, 0x1.a019994c1319bp-16);
        even = fma(square, even, 0x1.6c16c1847c94ap-10);
        even = fma(square, even, 0x1.55555555506acp-5);
        double odd = fma(square, 0x1.ad9371fbf06c3p-26, 0x1.71df18b9a77afp-19);
        odd = fma(square, odd, 0x1.a01a012ffa313p-13);
        odd = fma(square, odd, 0x1.1111111126b2ep-7);
        return fma(r, fma(r, fma(r, odd, even), 0x1.55555555554fep-3), 0x1.000000000000ap-1);
    }

    /** (e^r - 1 - r - r^2 / 2) / r^3 for |r| < 0.3467. Relative error in e^r - 1: 2^-61.4. */
    private static double cubicTerm(double r) {
        double square = r * r;
        double even = fma(square, 0x1.1f046ea991b0dp-29, 0x1.27e521a6e477ap-22);
        even = fma(square, even, 0x1.a01a018736acep-16);
        even = fma(square, even, 0x1.6c16c16c1c0c4p-10);
        even = fma(square, even, 0x1.555555555554ap-5);
        double odd = fma(square, 0x1.af5f3906ad92cp-26, 0x1.71ddf808be8f1p-19);
        odd = fma(square, odd, 0x1.a01a01b005bdcp-13);
        odd = fma(square, odd, 0x1.111111110f651p-7);
        return fma(r, fma(r, odd, even), 0x1.5555555555559p-3);
    }
}
