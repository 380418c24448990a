package dev.bromo.subst.math;

import static java.lang.Math.fma;

/** sinh, cosh and tanh, which may be 2.5 ulps out and need not be monotonic. */
public final class Hyperbolic {
    private Hyperbolic() {}

    public static double sinh(double x) {
        double a = Math.abs(x);
        double half = Exponential.scaledExpm1(a, -1);
        double sum = fma(0.5, half / (half + 0.5), half);
        double result = a > 40 ? half : sum; // the quotient is NaN after an overflow
        return a < 0x1p-28 ? x : Bits.flipSign(result, Bits.of(x));
    }

    public static double cosh(double x) {
        double half = Exponential.scaledExp(Math.abs(x), -1);
        return half + 0.25 / half;
    }

    public static double tanh(double x) {
        double a = Math.abs(x);
        double e = Exponential.scaledExpm1(a > 20 ? 40 : a + a, 0);
        double inverse = 1 / (e + 2);
        double ratio = e * inverse;
        double nearZero = fma(fma(-ratio, e, fma(ratio, -2, e)), inverse, ratio);
        double nearOne = fma(inverse, -2, 1);
        return Bits.flipSign(e < 2 ? nearZero : nearOne, Bits.of(x));
    }
}
