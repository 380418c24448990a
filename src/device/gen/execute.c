/* Arithmetic. An instruction reads all its sources, computes on 64 bits or in doubles, and converts as it writes. */
#include <math.h>

#include "device/gen/thread.h"

typedef Element Elements[MAX_CHANNELS];

#define EACH(...) \
    for (size_t i = 0; i < size; i++) { \
        __VA_ARGS__; \
    }
#define LOAD(T, field) EACH(T value; memcpy(&value, from + places[i], sizeof value); out[i].field = value)

static uint32_t all_channels(const Instruction *in) {
    return UINT32_MAX >> (MAX_CHANNELS - in->size);
}

static uint32_t flag_shift(const Instruction *in) {
    return in->flag % 2 * (MAX_CHANNELS / 2) + in->first;
}

uint32_t predicated_channels(const Thread *t, const Instruction *in) {
    if (!in->predicate)
        return all_channels(in);
    uint32_t bits = read_dword(t->state + special_place(SPECIAL_FLAG + in->flag / 2));
    if (in->predicate >= PREDICATE_GROUPS) {
        uint32_t width = 2U << (in->predicate - PREDICATE_GROUPS) / 2;
        for (uint32_t at = 0; at < MAX_CHANNELS; at += width) {
            uint32_t group = UINT32_MAX >> (MAX_CHANNELS - width) << at;
            bits = (in->predicate % 2 ? (bits & group) == group : (bits & group) != 0) ? bits | group : bits & ~group;
        }
    }
    return (in->inverted ? ~bits : bits) >> flag_shift(in) & all_channels(in);
}

uint32_t enabled_channels(const Thread *t, const Action *action) {
    const Instruction *in = &action->in;
    return (in->unmasked ? UINT32_MAX : t->active >> in->first) &
           (in->opcode == GEN_SEL ? all_channels(in) : predicated_channels(t, in));
}

static void load(const uint8_t *from, const uint16_t *places, uint32_t type, size_t size, Element *out) {
    switch (type) {
    case GEN_UD: LOAD(uint32_t, integer) break;
    case GEN_D: LOAD(int32_t, integer) break;
    case GEN_UW: LOAD(uint16_t, integer) break;
    case GEN_W: LOAD(int16_t, integer) break;
    case GEN_UB: LOAD(uint8_t, integer) break;
    case GEN_B: EACH(out[i].integer = (from[places[i]] ^ 0x80) - 0x80) break;
    case GEN_F: LOAD(float, real) break;
    default: LOAD(int64_t, integer)
    }
}

static void fetch(const Thread *t, const Action *action, unsigned position, Element *out) {
    static const uint16_t same_place[MAX_CHANNELS];
    const Instruction *in = &action->in;
    const Operand *source = &in->sources[position];
    size_t size = in->size;
    if (source->file != FILE_IMMEDIATE)
        load(t->state, action->places[position + 1], source->type, size, out);
    else if (source->type < GEN_UV)
        load((const uint8_t *)&source->bits, same_place, source->type, size, out);
    else
        EACH(int64_t sign = source->type == GEN_V ? 8 : 0;
             out[i].integer = ((int64_t)(source->bits >> i % 8 * 4 & 15) ^ sign) - sign)
    if (!source->negated && !source->absolute)
        return;
    if (data_types[source->type].is_real)
        EACH(double x = source->absolute ? fabs(out[i].real) : out[i].real; out[i].real = source->negated ? -x : x)
    else if (in->opcode >= GEN_NOT && in->opcode <= GEN_XOR)
        EACH(out[i].integer = ~out[i].integer)
    else
        EACH(bool flips = (source->absolute && out[i].integer < 0) != source->negated;
             out[i].integer = flips ? (int64_t)(0 - (uint64_t)out[i].integer) : out[i].integer)
}

static uint32_t compare(uint32_t condition, uint32_t type, size_t size, const Element *x, const Element *y) {
    uint32_t less = 0, equal = 0, greater = 0;
    uint64_t bias = type == GEN_UQ ? 0 : UINT64_C(1) << 63;
    if (data_types[type].is_real)
        EACH(less |= (uint32_t)(x[i].real < y[i].real) << i; equal |= (uint32_t)(x[i].real == y[i].real) << i;
             greater |= (uint32_t)(x[i].real > y[i].real) << i)
    else
        EACH(uint64_t a = (uint64_t)x[i].integer ^ bias, b = (uint64_t)y[i].integer ^ bias;
             less |= (uint32_t)(a < b) << i; equal |= (uint32_t)(a == b) << i; greater |= (uint32_t)(a > b) << i)
    const uint32_t outcomes[] = {[IF_EQ] = equal,
                                 [IF_NE] = ~equal,
                                 [IF_GT] = greater,
                                 [IF_GE] = greater | equal,
                                 [IF_LT] = less,
                                 [IF_LE] = less | equal,
                                 [IF_UNORDERED] = ~(less | equal | greater)};
    return outcomes[condition];
}

static void select_elements(const Thread *t, const Instruction *in, Element *x, const Element *y, const Element *z) {
    static const Elements zeroes;
    size_t size = in->size;
    uint32_t type = in->sources[0].type;
    uint32_t first = in->opcode == GEN_CSEL ? compare(in->condition, type, size, z, zeroes)
                     : in->condition        ? compare(in->condition, type, size, x, y)
                                            : predicated_channels(t, in);
    /* A minimum or maximum prefers a number to NaN. */
    if (in->opcode == GEN_SEL && in->condition && data_types[type].is_real)
        first |= compare(IF_UNORDERED, type, size, y, y);
    EACH(x[i] = first >> i & 1 ? x[i] : y[i])
}

static void set_accumulator(Thread *t, size_t channel, uint64_t value) {
    write_dword(t->state + special_place(SPECIAL_ACCUMULATOR) + channel * sizeof(uint32_t), (uint32_t)value);
}

static uint64_t reversed(uint64_t dword) {
    return __builtin_bitreverse32((uint32_t)dword);
}

#define INTEGERS(result) \
    EACH(uint64_t a = (uint64_t)x[i].integer, b = (uint64_t)y[i].integer; (void)b; x[i].integer = (int64_t)(result))

static void compute_integers(Thread *t, const Instruction *in, Element *x, const Element *y) {
    size_t size = in->size;
    unsigned bits = 8 * type_bytes(in->sources[0].type), spare = 64 - bits;
    unsigned distances = bits == 64 || type_bytes(in->destination.type) == 8 ? 63 : 31;
    switch (in->opcode) {
    case GEN_NOT: INTEGERS(~a) break;
    case GEN_AND: INTEGERS(a & b) break;
    case GEN_OR: INTEGERS(a | b) break;
    case GEN_XOR: INTEGERS(a ^ b) break;
    case GEN_SHL: INTEGERS(a << (b & distances)) break;
    case GEN_SHR: INTEGERS(a << spare >> spare >> (b & distances)) break;
    case GEN_ASR: INTEGERS((int64_t)(a << spare) >> spare >> (b & distances)) break;
    case GEN_ADD: INTEGERS(a + b) break;
    case GEN_MUL: INTEGERS(a * b) break;
    case GEN_AVG: INTEGERS((int64_t)(a + b + 1) >> 1) break;
    case GEN_BFREV: INTEGERS(reversed(a)) break;
    case GEN_LZD: INTEGERS((uint32_t)a ? __builtin_clz((uint32_t)a) : 32) break;
    case GEN_FBL: INTEGERS(__builtin_ffs((int)a) - 1) break;
    case GEN_CBIT: INTEGERS(__builtin_popcountll(a << spare)) break;
    /* The accumulator holds a partial product, which the whole one makes needless. */
    case GEN_MACH: INTEGERS((set_accumulator(t, i, a * b), a * b >> 32)) break;
    case GEN_ADDC: INTEGERS((set_accumulator(t, i, (a + b) >> 32), a + b)) break;
    case GEN_SUBB: INTEGERS((set_accumulator(t, i, a < b), a - b)) break;
    default: thread_fail(t, "the operation is not known for integers");
    }
}

static void compute_reals(const Thread *t, const Instruction *in, Element *x, const Element *y, const Element *z) {
    size_t size = in->size;
    switch (in->opcode) {
    case GEN_ADD: EACH(x[i].real += y[i].real) break;
    case GEN_MUL: EACH(x[i].real *= y[i].real) break;
    case GEN_FRC: EACH(x[i].real -= floor(x[i].real)) break;
    case GEN_RNDU: EACH(x[i].real = ceil(x[i].real)) break;
    case GEN_RNDD: EACH(x[i].real = floor(x[i].real)) break;
    case GEN_RNDE: EACH(x[i].real = rint(x[i].real)) break;
    case GEN_RNDZ: EACH(x[i].real = trunc(x[i].real)) break;
    case GEN_MAD:
    case GEN_MADM:
        EACH(x[i].real = in->sources[0].type == GEN_F ? fmaf((float)y[i].real, (float)z[i].real, (float)x[i].real)
                                                      : fma(y[i].real, z[i].real, x[i].real))
        break;
    default: thread_fail(t, "the operation is not known for floating values");
    }
}

static int64_t to_integer(double x, uint32_t type) {
    unsigned bits = 8 * type_bytes(type) - data_types[type].is_signed;
    double limit = (double)(UINT64_C(1) << (bits - 1)) * 2;
    uint64_t largest = UINT64_MAX >> (64 - bits);
    if (x >= limit)
        return (int64_t)largest;
    if (!data_types[type].is_signed)
        return x > 0 ? (int64_t)(uint64_t)x : 0;
    return isnan(x) ? 0 : x <= -limit ? (int64_t)~largest : (int64_t)x;
}

static double to_real(int64_t x, bool is_unsigned, uint32_t type) {
    if (type == GEN_F)
        return is_unsigned ? (float)(uint64_t)x : (float)x;
    return is_unsigned ? (double)(uint64_t)x : (double)x;
}

/* To the destination's type, from that of the sources. */
static void convert(const Instruction *in, Element *x) {
    size_t size = in->size;
    uint32_t from = in->sources[0].type, to = in->destination.type;
    unsigned spare = 64 - 8 * type_bytes(to);
    if (from == GEN_F || (from == GEN_DF && to == GEN_F))
        EACH(x[i].real = (float)x[i].real)
    if (data_types[to].is_real && !data_types[from].is_real)
        EACH(x[i].real = to_real(x[i].integer, from == GEN_UQ, to))
    if (data_types[to].is_real && in->saturates)
        EACH(x[i].real = x[i].real > 0 ? fmin(x[i].real, 1) : 0)
    if (data_types[to].is_real)
        return;
    if (data_types[from].is_real)
        EACH(x[i].integer = to_integer(x[i].real, to))
    else if (in->saturates && spare)
        EACH(x[i].integer = to_integer(to_real(x[i].integer, from == GEN_UQ, GEN_DF), to))
    else if (in->condition)
        EACH(uint64_t top = (uint64_t)x[i].integer << spare;
             x[i].integer = data_types[to].is_signed ? (int64_t)top >> spare : (int64_t)(top >> spare))
}

static void store(Thread *t, const Action *action, uint32_t type, uint32_t enabled, const Element *x) {
    const uint16_t *places = action->places[0];
    channel_each (i, is_null(&action->in.destination) ? 0 : enabled) {
        uint8_t *to = t->state + places[i];
        if (type == GEN_F)
            memcpy(to, &(float){(float)x[i].real}, sizeof(float));
        else if (type_bytes(type) == 8)
            memcpy(to, &x[i], 8);
        else if (type_bytes(type) == 4)
            memcpy(to, &x[i], 4);
        else
            memcpy(to, &x[i], type_bytes(type));
    }
}

static void set_flags(Thread *t, const Instruction *in, uint32_t enabled, uint32_t bits) {
    uint8_t *flags = t->state + special_place(SPECIAL_FLAG + in->flag / 2);
    write_dword(flags, (read_dword(flags) & ~(enabled << flag_shift(in))) | (bits & enabled) << flag_shift(in));
}

/* The low bits of a value are of no use with the extra bits of another. */
static void check_extensions(const Thread *t, const Instruction *in, uint32_t enabled, Elements *sources) {
    for (unsigned i = 0; i < source_count(in); i++)
        channel_each (channel, in->sources[i].extension < NO_EXTENSION ? enabled : 0)
            if (fabs(sources[i][channel].real) != fabs(t->extensions[in->sources[i].extension][channel]))
                thread_fail(t, "a source has the extension of another value");
}

static void compute(Thread *t, const Instruction *in, uint32_t enabled, Elements *sources) {
    Element *x = sources[0], *y = sources[source_count(in) > 1], *z = sources[2];
    if (in->opcode == GEN_SEL || in->opcode == GEN_CSEL) {
        select_elements(t, in, x, y, z);
    } else if (in->opcode == GEN_MATH) {
        uint32_t finished = compute_math(in, x, y);
        if (has_extensions(in))
            set_flags(t, in, enabled, finished);
    } else if (in->opcode != GEN_MOV && data_types[in->sources[0].type].is_real) {
        compute_reals(t, in, x, y, z);
    } else if (in->opcode != GEN_MOV) {
        compute_integers(t, in, x, y);
    }
    convert(in, x);
}

void execute_arithmetic(Thread *t, const Action *action) {
    static const Elements zeroes;
    const Instruction *in = &action->in;
    uint32_t enabled = enabled_channels(t, action), type = in->destination.type;
    size_t size = in->size;
    Elements *sources = t->sources;
    Element *x = sources[0];
    if ((data_types[type].is_real || data_types[in->sources[0].type].is_real) &&
        read_dword(t->state + special_place(SPECIAL_CONTROL)) != CONTROL_KEEP_DENORMALS)
        thread_fail(t, "only IEEE arithmetic with denormals, rounded to nearest, is simulated");
    if (in->writes_accumulator != (in->opcode == GEN_MACH || in->opcode == GEN_ADDC || in->opcode == GEN_SUBB))
        thread_fail(t, "this use of the accumulator is not simulated");
    for (unsigned i = 0; i < source_count(in); i++)
        fetch(t, action, i, sources[i]);
    if (in->opcode == GEN_CMP) {
        uint32_t bits = compare(in->condition, in->sources[0].type, size, x, sources[1]);
        EACH(x[i].integer = -(int64_t)(bits >> i & 1))
        store(t, action, type == GEN_F ? GEN_D : type, enabled, x);
        set_flags(t, in, enabled, bits);
        return;
    }
    if (has_extensions(in))
        check_extensions(t, in, enabled, sources);
    compute(t, in, enabled, sources);
    store(t, action, type, enabled, x);
    channel_each (i, has_extensions(in) && in->destination.extension < NO_EXTENSION ? enabled : 0)
        t->extensions[in->destination.extension][i] = x[i].real;
    if (in->condition && in->opcode != GEN_SEL && in->opcode != GEN_CSEL)
        set_flags(t, in, enabled, compare(in->condition, type, size, x, zeroes));
}
