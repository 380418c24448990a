package dev.bromo.subst.math;

import static java.lang.Math.fma;

/** pow, cbrt and hypot. */
public final class Power {
    private static final double TWELFTH_HIGH = 0x1.5555555555555p-4;
    private static final double TWELFTH_LOW = 0x1.5555555555555p-58;

    /** 1 - LN2_HIGH / ln 2: converts a natural logarithm to the units of {@link Exponential#expOfSum}. */
    private static final double UNIT_SHORTFALL = 0x1.34959296ef3a3p-55;

    /** Less a third of the bits of x, this gives x^(-1/3) to 3.5%: it is 4/3 of the bias, less 1/15 to centre it. */
    private static final long INVERSE_CBRT_BITS = (1364L << 52) - (1L << 52) / 15;

    private static final double BELOW_TWO = 2 - 0x1p-52;

    private Power() {}

    public static double pow(double x, double y) {
        return y == 2 ? x * x : general(x, y);
    }

    public static double cbrt(double x) {
        double magnitude = Math.abs(x);
        double a = magnitude * (magnitude < 0x1p-900 ? 0x1p300 : 1);
        double unscale = magnitude < 0x1p-900 ? 0x1p-100 : 1;

        // The inverse root needs no division. These steps, of order four and two, bring it to 30 bits.
        double w = Bits.toDouble(INVERSE_CBRT_BITS - (Bits.of(a) >>> 32) * 0x55555555L);
        double e = fma(-a * w, w * w, 1);
        w = fma(w * e, fma(e, fma(e, 14.0 / 81, 2.0 / 9), 1.0 / 3), w);
        w = fma(w * (1.0 / 3), fma(-a * w, w * w, 1), w);

        double root = a * (w * w);
        double square = root * root;
        double residual = fma(-fma(root, root, -square), root, fma(-square, root, a));
        double result = Bits.flipSign(fma(residual, w * w * (1.0 / 3), root) * unscale, Bits.of(x));
        return Bits.outside(Bits.of(magnitude), 1, Bits.EXPONENT) ? x : result;
    }

    public static double hypot(double x, double y) {
        double a = Math.abs(x);
        double b = Math.abs(y);
        double large = a > b ? a : b;
        double small = a > b ? b : a;
        double result = norm(large, small);
        if (Bits.outside(Bits.of(large), Bits.of(0x1p-400), Bits.of(0x1p400))) {
            double scale = large > 1 ? 0x1p-600 : 0x1p700;
            double unscale = large > 1 ? 0x1p600 : 0x1p-700;
            boolean infinite = a == Double.POSITIVE_INFINITY || b == Double.POSITIVE_INFINITY;
            result = infinite ? Double.POSITIVE_INFINITY : norm(large * scale, small * scale) * unscale;
        }
        return result;
    }

    /** Rounds the sum of squares only once, in effect: a second rounding could take the root past 1 ulp. */
    private static double norm(double large, double small) {
        double largeSquare = large * large;
        double smallSquare = small * small;
        double sum = largeSquare + smallSquare;
        double lost = fma(small, small, largeSquare - sum) + fma(large, large, -largeSquare);
        return Math.sqrt(sum + lost);
    }

    private static double general(double x, double y) {
        double result = positive(Bits.normalized(Math.abs(x)), y);
        // y * 0 turns an infinite or NaN y into NaN, so that one test finds every special case.
        if (Bits.outside(Bits.of(fma(y, 0, x)), 1, Bits.EXPONENT) || y == BELOW_TWO) {
            result = special(x, y, result);
        }
        return result;
    }

    /** x^y from the normalised bits of x. The logarithm needs 66 bits, since y log x can reach 745. */
    private static double positive(long bits, double y) {
        double k = Logarithm.exponent(bits);
        double f = Logarithm.fraction(bits);

        // log(1 + f) = 2 atanh(u / 2) = u + u^3 (1 / 12 + z q(z)), with u = f / (1 + f / 2) and z = u^2.
        double half = 0.5 * f;
        double inverse = 1 / (1 + half);
        double u = f * inverse;
        double uLow = fma(-u, half, f - u) * inverse;
        double z = u * u;
        double zLow = fma(u, u, -z);
        double cube = z * u;
        double cubeLow = fma(zLow, u, fma(z, u, -cube));
        double q = quinticTerm(z);
        double factor = fma(z, q, TWELFTH_HIGH);
        double factorLow = fma(z, q, TWELFTH_HIGH - factor) + fma(zLow, q, TWELFTH_LOW);
        double slope = fma(z, fma(z, 0.0643, 0.25), 1); // 1 / (1 - z / 4), to 2^-18

        double high = fma(cube, factor, u);
        double low = fma(cube, factor, u - high);
        low = fma(cube, factorLow, fma(cubeLow, factor, low));
        low = fma(high, -UNIT_SHORTFALL, fma(uLow, slope, low));

        double log = Logarithm.head(k, high);
        double logLow = Logarithm.headError(k, high) + low;
        double product = y * log;
        return Exponential.expOfSum(product, fma(y, logLow, fma(y, log, -product)));
    }

    /** x^y in the rare cases. For finite nonzero x, ofMagnitude is |x|^y. */
    private static double special(double x, double y, double ofMagnitude) {
        if (y == BELOW_TWO && x > 0) {
            // Stay in order with y = 2, which is rounded more accurately.
            double square = x * x;
            boolean inOrder = x > 1 ? ofMagnitude <= square : ofMagnitude >= square;
            return inOrder && x < Double.POSITIVE_INFINITY ? ofMagnitude : square;
        }
        double a = Math.abs(x);
        boolean extreme = Bits.outside(Bits.of(a), 1, Bits.EXPONENT);
        double growth = (a - 1) * y;
        double limit = growth < 0 ? 0 : growth * Double.POSITIVE_INFINITY;
        double result = extreme ? limit : ofMagnitude;
        if (Math.rint(y) != y) {
            return x < 0 && !extreme ? Double.NaN : result;
        }
        boolean odd = Math.rint(0.5 * y) != 0.5 * y;
        return y == 0 ? 1 : Bits.flipSign(result, odd ? Bits.of(x) : 0);
    }

    /** (2 atanh(u / 2) - u - u^3 / 12) / u^5 for z = u^2 < 0.1178. Relative error in atanh: 2^-73.4. */
    private static double quinticTerm(double z) {
        double p = fma(z, 0x1.eaca7e189b06ep-23, 0x1.de3ce67a19f99p-21);
        p = fma(z, p, 0x1.11207257a3a7ep-18);
        p = fma(z, p, 0x1.3b1364b641839p-16);
        p = fma(z, p, 0x1.745d182994147p-14);
        p = fma(z, p, 0x1.c71c71c5962b0p-12);
        p = fma(z, p, 0x1.2492492492f53p-9);
        return fma(z, p, 0x1.9999999999996p-7);
    }
}
