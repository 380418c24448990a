/* The math unit. Intel does not publish the bits of its estimates, so this is a model. Its elementary functions are the
 * C library's. An exact division or root starts from an estimate of 20 bits, and the code's own madm steps must reach
 * the result. It finishes early, as the hardware does for special values, wherever those steps would need the extended
 * exponent or depend on the estimate's last bits. */
#include <math.h>

#include "device/gen/thread.h"

enum { ESTIMATE_BITS = 20 };
/* What an integer division by 0, or of the least int by -1, gives here. No code may rely on it. */
enum { UNDEFINED_QUOTIENT = 0x5A5A5A5A };

static bool is_moderate(double x, uint32_t type) {
    double limit = type == GEN_F ? 0x1p30 : 0x1p250;
    return fabs(x) < limit && fabs(x) > 1 / limit;
}

static bool is_near_a_tie(double rounded, double error, uint32_t type) {
    float toward = error > 0 ? INFINITY : -INFINITY;
    double neighbour = type == GEN_F ? nextafterf((float)rounded, toward) : nextafter(rounded, toward);
    return fabs(error) > 0.499 * fabs(neighbour - rounded);
}

static double shortened(double x) {
    Element bits = {.real = x};
    bits.integer &= -(INT64_C(1) << (52 - ESTIMATE_BITS));
    return bits.real;
}

/* Whether `x` is now the result, rather than an estimate. */
static bool begin_macro(const Instruction *in, double *x, double y) {
    uint32_t type = in->sources[0].type;
    bool divides = in->function == MATH_INVM;
    double result = divides ? *x / y : sqrt(*x);
    result = type == GEN_F ? (float)result : result;
    double error = divides ? fma(-result, y, *x) / y : fma(-result, result, *x) / (2 * result);
    bool finished =
        !is_moderate(*x, type) || !is_moderate(y, type) || isnan(result) || is_near_a_tie(result, error, type);
    *x = finished ? result : shortened(1 / (divides ? y : result));
    return finished;
}

static double elementary(uint32_t function, double x, double y) {
    switch (function) {
    case MATH_INVERSE: return 1 / x;
    case MATH_LOG: return log2(x);
    case MATH_EXP: return exp2(x);
    case MATH_SQRT: return sqrt(x);
    case MATH_RSQT: return 1 / sqrt(x);
    case MATH_SIN: return sin(x);
    case MATH_COS: return cos(x);
    case MATH_DIVIDE: return x / y;
    default: return pow(fabs(x), y);
    }
}

uint32_t compute_math(const Instruction *in, Element *x, const Element *y) {
    uint32_t finished = 0;
    for (uint32_t i = 0; i < in->size; i++) {
        if (has_extensions(in))
            finished |= (uint32_t)begin_macro(in, &x[i].real, y[i].real) << i;
        else if (in->function < MATH_QUOTIENT)
            x[i].real = elementary(in->function, x[i].real, y[i].real);
        else if (!y[i].integer || (x[i].integer == INT32_MIN && y[i].integer == -1))
            x[i].integer = UNDEFINED_QUOTIENT;
        else
            x[i].integer = in->function == MATH_QUOTIENT ? x[i].integer / y[i].integer : x[i].integer % y[i].integer;
    }
    return finished;
}
