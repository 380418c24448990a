package dev.bromo.subst.math;

import static java.lang.Math.fma;

/** asin, acos, atan and atan2. Each result is a multiple of pi / 4 plus an odd series in a t of at most 1/2. */
public final class InverseTrigonometry {
    /** Ends in three zero bits, so that its small multiples are exact. */
    private static final double QUARTER_PI_HIGH = Trigonometry.HALF_PI_HIGH / 2;
    private static final double QUARTER_PI_LOW = Trigonometry.HALF_PI_LOW / 2;

    private InverseTrigonometry() {}

    public static double asin(double x) {
        double a = Math.abs(x);
        double result = arcsineSum(a, a > 0.5 ? 2 : 0, a > 0.5 ? -2 : 1);
        return Bits.flipSign(result, Bits.of(x));
    }

    public static double acos(double x) {
        double a = Math.abs(x);
        double nearerEnd = x < 0 ? 4 : 0;
        return arcsineSum(a, a > 0.5 ? nearerEnd : 2, Bits.flipSign(a > 0.5 ? 2 : -1, Bits.of(x)));
    }

    public static double atan(double x) {
        double a = Math.abs(x);
        double clamped = a > 0x1p70 ? 0x1p70 : a;
        return Bits.flipSign(angle(clamped, 1, 0), Bits.of(x));
    }

    public static double atan2(double y, double x) {
        double rise = Math.abs(y);
        double run = Math.abs(x);
        double small = rise < run ? rise : run;
        if (!(small > 0x1p-400 && rise + run < 0x1p400)) {
            // Move to a point at the same angle where nothing overflows or underflows.
            double ratio = rise == 0 && run == 0 ? 0 : rise / run;
            double scale = small > 0x1p-400 ? 0x1p-600 : 0x1p700;
            if (rise == run && rise > 0) {
                rise = 1;
                run = 1;
            } else if (ratio > 0x1p-70 && ratio < 0x1p70) {
                rise *= scale;
                run *= scale;
            } else {
                rise = ratio > 0x1p70 ? 0x1p70 : ratio;
                run = 1;
            }
        }
        return Bits.flipSign(angle(rise, run, Bits.of(x)), Bits.of(y));
    }

    /** quarters * pi / 4 + factor * asin t, where t is a up to 1/2 and sqrt((1 - a) / 2) beyond. */
    private static double arcsineSum(double a, double quarters, double factor) {
        double z = a > 0.5 ? fma(a, -0.5, 0.5) : a * a;
        double root = Math.sqrt(z);
        double rootLow = fma(-root, root, z) / fma(root, 2, Double.MIN_NORMAL); // never 0 / 0
        double t = a > 0.5 ? root : a;
        double tail = fma(t * z, arcsineTerm(z), a > 0.5 ? rootLow : 0);
        return addQuarters(quarters, factor * t, factor * tail);
    }

    /** The angle of a point in the first quadrant, or of its mirror image if the top bit of mirror is set. */
    private static double angle(double rise, double run, long mirror) {
        boolean steep = rise > run;
        double small = steep ? run : rise;
        double large = steep ? rise : run;

        // Near the diagonal, measure from it. The difference is then exact.
        boolean diagonal = small + small > large;
        double sum = large + small;
        double top = diagonal ? small - large : small;
        double bottom = diagonal ? sum : large;
        double bottomLow = diagonal ? (large - sum) + small : 0;
        double inverse = 1 / bottom;
        double t = top * inverse;
        double tLow = fma(-t, bottomLow, fma(-t, bottom, top)) * inverse;
        double z = t * t;
        double slope = fma(z, fma(z, 0.8, -1), 1); // 1 / (1 + z), to 2^-9
        double tail = fma(t * z, arctangentTerm(z), tLow * slope);

        double axis = steep ? 2 : 0;
        double quarters = diagonal ? 1 : axis;
        long sign = steep ? ~mirror : mirror;
        return addQuarters(mirror < 0 ? 4 - quarters : quarters, Bits.flipSign(t, sign), Bits.flipSign(tail, sign));
    }

    /** quarters * pi / 4 + head + tail. The constant's low part goes in last, to keep tiny steps in order. */
    private static double addQuarters(double quarters, double head, double tail) {
        double base = quarters * QUARTER_PI_HIGH;
        double sum = base + head;
        return sum + fma(quarters, QUARTER_PI_LOW, ((base - sum) + head) + tail);
    }

    /** (asin t - t) / t^3 for z = t^2 up to 1/4. Relative error in asin t: 2^-59.8. */
    private static double arcsineTerm(double z) {
        double square = z * z;
        double even = fma(square, -0x1.59d74487fecf6p-6, 0x1.e19ddd1256c88p-9);
        even = fma(square, even, 0x1.757841a23344ep-7);
        even = fma(square, even, 0x1.1c49decc03755p-6);
        even = fma(square, even, 0x1.f1c71a8bec697p-6);
        even = fma(square, even, 0x1.333333332df1fp-4);
        double odd = fma(square, 0x1.0bda4269671a6p-5, 0x1.64eccf304a831p-6);
        odd = fma(square, odd, 0x1.61868a2117909p-7);
        odd = fma(square, odd, 0x1.ca212fb136228p-7);
        odd = fma(square, odd, 0x1.6e8bdfdc737dep-6);
        odd = fma(square, odd, 0x1.6db6db722abacp-5);
        return fma(z, fma(z, odd, even), 0x1.5555555555578p-3);
    }

    /** (atan t - t) / t^3 for z = t^2 up to 1/4. Relative error in atan t: 2^-61.8. */
    private static double arctangentTerm(double z) {
        double square = z * z;
        double even = fma(square, 0x1.83fdffda3ec3ap-6, 0x1.780851eac9445p-5);
        even = fma(square, even, 0x1.e18365aff71ecp-5);
        even = fma(square, even, 0x1.3b13615d72621p-4);
        even = fma(square, even, 0x1.c71c71ab39b5ep-4);
        even = fma(square, even, 0x1.99999999990e8p-3);
        double odd = fma(square, -0x1.12a7b16a17716p-7, -0x1.303b188e2042dp-5);
        odd = fma(square, odd, -0x1.ac75dd473a0f3p-5);
        odd = fma(square, odd, -0x1.110c7993e38bfp-4);
        odd = fma(square, odd, -0x1.745d139856f91p-4);
        odd = fma(square, odd, -0x1.249249245408ap-3);
        return fma(z, fma(z, odd, even), -0x1.5555555555552p-2);
    }
}
