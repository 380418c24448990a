/* Judges the lines that MathSamples.java prints against MPFR and the specification of java.lang.Math.
 *
 * An error must be strictly below its bound, so a bound of 1 ulp also demands every representable result exactly:
 * that covers pow of integers and log10 of powers of ten. Monotonicity is checked between consecutive lines that share
 * an argument. Prints each function's worst error, and fails on a violation or on a function with no samples. */
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpfr.h>

enum { PRECISION = 120, MAX_REPORTS = 5 };

typedef struct {
    const char *name;
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    double bound; /* in ulps, the strictest of JDK 17 to 25; 0 demands the nearest double */
    bool monotonic;
    bool saturates; /* must give 1 or -1 once that is the nearest double */
} Function;

typedef struct {
    const Function *function;
    double x, y, result;
    mpfr_t exact;
} Sample;

typedef struct {
    long samples, violations;
    double worst, worst_x, worst_y;
} Tally;

static int java_pow(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
    if (mpfr_nan_p(y) || (mpfr_inf_p(y) && !mpfr_nan_p(x) && mpfr_cmpabs_ui(x, 1) == 0))
        return mpfr_set_d(out, NAN, mode);
    return mpfr_pow(out, x, y, mode);
}

static int java_min(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
    return mpfr_unordered_p(x, y) ? mpfr_set_d(out, NAN, mode) : mpfr_min(out, x, y, mode);
}

static int java_max(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
    return mpfr_unordered_p(x, y) ? mpfr_set_d(out, NAN, mode) : mpfr_max(out, x, y, mode);
}

/* mpfr_get_si saturates and turns NaN into 0, as Java does. */
static long round_half_up(mpfr_ptr scratch, mpfr_srcptr x) {
    mpfr_add_d(scratch, x, 0.5, MPFR_RNDD);
    return mpfr_get_si(scratch, MPFR_RNDD);
}

static int java_round(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    return mpfr_set_si(out, round_half_up(out, x), mode);
}

static int java_round_float(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    long rounded = round_half_up(out, x);
    return mpfr_set_si(out, rounded < INT32_MIN ? INT32_MIN : rounded > INT32_MAX ? INT32_MAX : rounded, mode);
}

static const Function functions[] = {
    {"exp", .unary = mpfr_exp, .bound = 1, .monotonic = true},
    {"expm1", .unary = mpfr_expm1, .bound = 1, .monotonic = true, .saturates = true},
    {"sinh", .unary = mpfr_sinh, .bound = 2.5},
    {"cosh", .unary = mpfr_cosh, .bound = 2.5},
    {"tanh", .unary = mpfr_tanh, .bound = 2.5, .saturates = true},
    {"log", .unary = mpfr_log, .bound = 1, .monotonic = true},
    {"log10", .unary = mpfr_log10, .bound = 1, .monotonic = true},
    {"log1p", .unary = mpfr_log1p, .bound = 1, .monotonic = true},
    {"sin", .unary = mpfr_sin, .bound = 1, .monotonic = true},
    {"cos", .unary = mpfr_cos, .bound = 1, .monotonic = true},
    {"tan", .unary = mpfr_tan, .bound = 1, .monotonic = true},
    {"asin", .unary = mpfr_asin, .bound = 1, .monotonic = true},
    {"acos", .unary = mpfr_acos, .bound = 1, .monotonic = true},
    {"atan", .unary = mpfr_atan, .bound = 1, .monotonic = true},
    {"cbrt", .unary = mpfr_cbrt, .bound = 1},
    {"pow", .binary = java_pow, .bound = 1, .monotonic = true},
    {"atan2", .binary = mpfr_atan2, .bound = 2, .monotonic = true},
    {"hypot", .binary = mpfr_hypot, .bound = 1, .monotonic = true},
    {"IEEEremainder", .binary = mpfr_remainder},
    {"remainder", .binary = mpfr_fmod},
    {"remainderf", .binary = mpfr_fmod},
    {"min", .binary = java_min},
    {"minf", .binary = java_min},
    {"max", .binary = java_max},
    {"maxf", .binary = java_max},
    {"round", .unary = java_round},
    {"roundf", .unary = java_round_float},
};

enum { FUNCTION_COUNT = sizeof functions / sizeof functions[0] };

static bool parse_bits(char **cursor, double *value) {
    char *start = *cursor;
    uint64_t bits = strtoull(start, cursor, 16);
    memcpy(value, &bits, sizeof *value);
    return *cursor - start == 17; /* a space and 16 digits */
}

static bool parse_sample(char *line, Sample *s) {
    size_t length = strcspn(line, " ");
    char *cursor = line + length;
    for (s->function = functions; s->function < functions + FUNCTION_COUNT; s->function++)
        if (strncmp(s->function->name, line, length) == 0 && s->function->name[length] == '\0')
            return parse_bits(&cursor, &s->x) && parse_bits(&cursor, &s->y) && parse_bits(&cursor, &s->result);
    return false;
}

static void compute_exact(Sample *s) {
    MPFR_DECL_INIT(x, DBL_MANT_DIG);
    MPFR_DECL_INIT(y, DBL_MANT_DIG);
    mpfr_set_d(x, s->x, MPFR_RNDN);
    mpfr_set_d(y, s->y, MPFR_RNDN);
    if (s->function->unary)
        s->function->unary(s->exact, x, MPFR_RNDN);
    else
        s->function->binary(s->exact, x, y, MPFR_RNDN);
}

/* Whether the specification allows nothing but the nearest double. */
static bool must_be_nearest(const Sample *s, double nearest) {
    const Function *f = s->function;
    bool special_x = s->x == 0 || !isfinite(s->x);
    bool special_y = f->binary && (s->y == 0 || !isfinite(s->y));
    bool at_limit = f->saturates && (nearest == -1 || (nearest == 1 && s->x > 1));
    return f->bound == 0 || special_x || special_y || at_limit || !mpfr_regular_p(s->exact);
}

static double ulp_error(const Sample *s) {
    double nearest = mpfr_get_d(s->exact, MPFR_RNDN);
    if (isnan(nearest) || isnan(s->result))
        return isnan(nearest) && isnan(s->result) ? 0 : INFINITY;
    if (!signbit(nearest) != !signbit(s->result))
        return INFINITY;
    if (must_be_nearest(s, nearest))
        return s->result == nearest ? 0 : INFINITY;
    if (isinf(nearest) && isinf(s->result))
        return 0;

    /* An infinite result stands for the next value after the largest double. */
    MPFR_DECL_INIT(error, PRECISION);
    if (isinf(s->result))
        mpfr_set_si_2exp(error, s->result < 0 ? -1 : 1, DBL_MAX_EXP, MPFR_RNDN);
    else
        mpfr_set_d(error, s->result, MPFR_RNDN);
    mpfr_sub(error, error, s->exact, MPFR_RNDN);
    mpfr_exp_t exponent = mpfr_get_exp(s->exact);
    mpfr_mul_2si(error, error, DBL_MANT_DIG - (exponent < DBL_MIN_EXP ? DBL_MIN_EXP : exponent), MPFR_RNDN);
    return fabs(mpfr_get_d(error, MPFR_RNDZ));
}

static bool neighbours(double a, double b) {
    return a != b && nextafter(a, b) == b;
}

static bool breaks_order(const Sample *a, const Sample *b) {
    if (a->function != b->function || !a->function->monotonic || mpfr_unordered_p(a->exact, b->exact))
        return false;
    if (!(a->y == b->y && neighbours(a->x, b->x)) && !(a->x == b->x && neighbours(a->y, b->y)))
        return false;
    int order = mpfr_cmp(a->exact, b->exact);
    return (order < 0 && a->result > b->result) || (order > 0 && a->result < b->result);
}

static void report(Tally *tally, const Sample *s, const char *problem) {
    if (tally->violations++ < MAX_REPORTS)
        printf("%s(%a, %a) = %a %s; the nearest is %a\n", s->function->name, s->x, s->y, s->result, problem,
               mpfr_get_d(s->exact, MPFR_RNDN));
}

static void judge(Tally *tally, const Sample *previous, const Sample *s) {
    double error = ulp_error(s);
    tally->samples++;
    if (error > tally->worst) {
        tally->worst = error;
        tally->worst_x = s->x;
        tally->worst_y = s->y;
    }
    if (error > 0 && error >= s->function->bound)
        report(tally, s, "is wrong");
    if (breaks_order(previous, s))
        report(tally, s, "is not monotonic");
}

static bool summarize(const Tally *tallies) {
    bool passed = true;
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        const Tally *t = &tallies[i];
        printf("%-13s %8ld samples, %ld violations, worst %.3f ulp", functions[i].name, t->samples, t->violations,
               t->worst);
        if (t->worst > 0)
            printf(functions[i].unary ? " at %a" : " at %a, %a", t->worst_x, t->worst_y);
        putchar('\n');
        passed = passed && t->samples > 0 && t->violations == 0;
    }
    puts(passed ? "PASS" : "FAIL");
    return passed;
}

int main(void) {
    Tally tallies[FUNCTION_COUNT] = {0};
    Sample samples[2] = {0};
    mpfr_inits2(PRECISION, samples[0].exact, samples[1].exact, (mpfr_ptr)NULL);
    char line[128];
    for (long count = 0; fgets(line, sizeof line, stdin); count++) {
        Sample *s = &samples[count % 2];
        if (!parse_sample(line, s)) {
            fprintf(stderr, "line %ld is not a sample: %s\n", count + 1, line);
            return EXIT_FAILURE;
        }
        compute_exact(s);
        judge(&tallies[s->function - functions], &samples[(count + 1) % 2], s);
    }
    mpfr_clears(samples[0].exact, samples[1].exact, (mpfr_ptr)NULL);
    return summarize(tallies) ? EXIT_SUCCESS : EXIT_FAILURE;
}
