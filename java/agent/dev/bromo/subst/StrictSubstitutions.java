package dev.bromo.subst;

/**
 * Parts of {@code StrictMath} for JDKs where it is native; {@code Random.nextGaussian} needs {@code log} everywhere.
 * Java specifies the results of fdlibm 5.3, so the constants and the order of operations are that library's.
 */
public final class StrictSubstitutions {
    private static final double LN2_HIGH = 0x1.62e42feep-1;
    private static final double LN2_LOW = 0x1.a39ef35793c76p-33;
    private static final int SUBNORMAL_SHIFT = 54;
    private static final int HIGH_FRACTION = 0xFFFFF;
    /** Of a fraction's high 20 bits: those of the square root of 2, and the ends of the span that is far from 1. */
    private static final int ROOT_TWO = 0x6A09C;
    private static final int FAR_FROM = 0x6147A;
    private static final int FAR_TO = 0x6B851;

    private StrictSubstitutions() {}

    /** It is exact, so there is only one right result. */
    public static double IEEEremainder(double x, double y) {
        return MathSubstitutions.IEEEremainder(x, y);
    }

    /** With x = 2^k (1 + f), it is k ln 2 + f less a small correction. */
    public static double log(double x) {
        if (!(x > 0 && x < Double.POSITIVE_INFINITY)) {
            return x == 0 ? Double.NEGATIVE_INFINITY : x > 0 ? x : Double.NaN;
        }
        int shift = x < Double.MIN_NORMAL ? SUBNORMAL_SHIFT : 0;
        long bits = Double.doubleToRawLongBits(shift > 0 ? x * (1L << SUBNORMAL_SHIFT) : x);
        int high = (int) (bits >> 32) & HIGH_FRACTION;
        int exponent = (int) (bits >> 52) - Double.MAX_EXPONENT + (high >= ROOT_TWO ? 1 : 0);
        double f = Double.longBitsToDouble(bits - ((long) exponent << 52)) - 1;
        double k = exponent - shift;
        double s = f / (2 + f);
        double correction;
        if ((high + 2 & HIGH_FRACTION) < 3) {
            correction = f * f * (0.5 - 1.0 / 3 * f) - k * LN2_LOW;
        } else if (high >= FAR_FROM && high <= FAR_TO) {
            double halfSquare = 0.5 * f * f;
            correction = halfSquare - (s * (halfSquare + series(s * s)) + k * LN2_LOW);
        } else {
            correction = s * (f - series(s * s)) - k * LN2_LOW;
        }
        return k * LN2_HIGH - (correction - f);
    }

    /** (log((1 + s) / (1 - s)) - 2 s) / s, for z = s * s. */
    private static double series(double z) {
        double w = z * z;
        double even = w * (0x1.999999997fa04p-2 + w * (0x1.c71c51d8e78afp-3 + w * 0x1.39a09d078c69fp-3));
        double odd = 0x1.5555555555593p-1
                + w * (0x1.2492494229359p-2 + w * (0x1.7466496cb03dep-3 + w * 0x1.2f112df3e5244p-3));
        return z * odd + even;
    }
}
