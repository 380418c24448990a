package dev.bromo.subst.math;

import static java.lang.Math.fma;

/**
 * log, log10 and log1p. Each writes its argument as 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). A long
 * polynomial in f costs less than the division that would shorten it.
 */
public final class Logarithm {
    static final double LN2_HIGH = 0x1.62e42fefa39efp-1;
    static final double LN2_LOW = 0x1.abc9e3b39803fp-56;

    private static final double LOG10_E_HIGH = 0x1.bcb7b1526e50ep-2;
    private static final double LOG10_E_LOW = 0x1.95355baaafad3p-57;
    private static final long SQRT_HALF_BITS = 0x3fe6a09e667f3bcdL;

    /** Keeps k positive, because AVX2 has no arithmetic shift of longs. */
    private static final long BIAS = 2048;

    private Logarithm() {}

    public static double log(double x) {
        double result = natural(Bits.of(x));
        if (Bits.outside(Bits.of(x), Bits.MIN_NORMAL, Bits.EXPONENT)) {
            result = unlessSpecial(x, natural(Bits.normalized(x)));
        }
        return result;
    }

    public static double log10(double x) {
        double result = decimal(Bits.of(x));
        if (Bits.outside(Bits.of(x), Bits.MIN_NORMAL, Bits.EXPONENT)) {
            result = unlessSpecial(x, decimal(Bits.normalized(x)));
        }
        return result;
    }

    public static double log1p(double x) {
        double sum = 1 + x;
        double lost = x > 1 ? 1 - (sum - x) : x - (sum - 1);
        double k = exponent(Bits.of(sum));
        double f = k == 0 ? x : fraction(Bits.of(sum));
        double correction = k == 0 ? 0 : lost / sum;
        double result = head(k, f) + tail(k, f, headError(k, f) + correction);
        if (x == 0 || Bits.outside(Bits.of(sum), Bits.MIN_NORMAL, Bits.EXPONENT)) {
            result = unlessSpecial(sum, x);
        }
        return result;
    }

    /** The k of a positive number, from its normalised bits. */
    static double exponent(long bits) {
        return Bits.toDouble(biased(bits) >>> 52 | Bits.of(0x1p52)) - (0x1p52 + BIAS);
    }

    /** The f of a positive number, from its normalised bits. */
    static double fraction(long bits) {
        return Bits.toDouble((biased(bits) & Bits.FRACTION) + SQRT_HALF_BITS) - 1;
    }

    /** k LN2_HIGH + f, rounded. */
    static double head(double k, double f) {
        return fma(k, LN2_HIGH, f);
    }

    /** What that rounding lost. */
    static double headError(double k, double f) {
        return fma(k, LN2_HIGH, -head(k, f)) + f;
    }

    private static long biased(long bits) {
        return bits + ((BIAS << 52) - SQRT_HALF_BITS);
    }

    private static double natural(long bits) {
        double k = exponent(bits);
        double f = fraction(bits);
        return head(k, f) + tail(k, f, headError(k, f));
    }

    private static double decimal(long bits) {
        double k = exponent(bits);
        double f = fraction(bits);
        double head = head(k, f);
        double tail = tail(k, f, headError(k, f));
        double high = head + tail;
        double low = (head - high) + tail;
        return fma(high, LOG10_E_HIGH, fma(high, LOG10_E_LOW, low * LOG10_E_HIGH));
    }

    /** The rest of the logarithm after its head, plus a small correction. */
    private static double tail(double k, double f, double correction) {
        return fma(f * f, fma(f, cubicTerm(f), -0.5), fma(k, LN2_LOW, correction));
    }

    /** The given result if x is positive and finite, else the logarithm of x. */
    private static double unlessSpecial(double x, double result) {
        double notPositive = x == 0 ? Double.NEGATIVE_INFINITY : Double.NaN;
        double positive = x < Double.POSITIVE_INFINITY ? result : x;
        return x > 0 ? positive : notPositive;
    }

    /** (log(1 + f) - f + f^2 / 2) / f^3 on [-0.2929, 0.4143]. Relative error in log(1 + f): 2^-59.2. */
    private static double cubicTerm(double f) {
        double square = f * f;
        double even = fma(square, -0x1.8d9f9062b5d0dp-6, -0x1.010b93046169ep-4);
        even = fma(square, even, -0x1.b45c48f0a9d03p-5);
        even = fma(square, even, -0x1.00cfc42418cccp-4);
        even = fma(square, even, -0x1.24894a562a20cp-4);
        even = fma(square, even, -0x1.555576c13b722p-4);
        even = fma(square, even, -0x1.99999aa0d9156p-4);
        even = fma(square, even, -0x1.fffffff3a3d23p-4);
        even = fma(square, even, -0x1.555555556b21dp-3);
        even = fma(square, even, -0x1.ffffffffffe7bp-3);
        double odd = fma(square, 0x1.d2a7be442336bp-5, 0x1.bbb32e8987841p-5);
        odd = fma(square, odd, 0x1.dc96015619804p-5);
        odd = fma(square, odd, 0x1.116a205213b08p-4);
        odd = fma(square, odd, 0x1.3b0d7613e6fcbp-4);
        odd = fma(square, odd, 0x1.745d58f50fe86p-4);
        odd = fma(square, odd, 0x1.c71c702cf446ap-4);
        odd = fma(square, odd, 0x1.24924927602dfp-3);
        odd = fma(square, odd, 0x1.9999999994d4fp-3);
        return fma(f, fma(f, odd, even), 0x1.555555555556bp-2);
    }
}
