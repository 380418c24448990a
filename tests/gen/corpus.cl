/* Kernels that check the simulator with code that Bromo did not emit: ocloc compiles them, and PoCL gives the answers.
 * Each buffer starts with INPUTS values for each work-item, awkward ones among them, and has room for results after.
 * LANES, if it is not 0, is the SIMD size that ocloc must use. */
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#if LANES
#define SIZED __attribute__((intel_reqd_sub_group_size(LANES)))
#else
#define SIZED
#endif

#define KERNEL(name) \
    SIZED kernel void name(global int *restrict ints, global long *restrict longs, global float *restrict floats, \
                           global double *restrict doubles, global char *restrict bytes, \
                           global short *restrict shorts, int n)
#define I ((int)get_global_id(0))
#define LANE ((int)get_local_id(0))
#define IN(array, k) array[(k) * ITEMS + I]
#define OUT(array, k) array[(INPUTS + (k)) * ITEMS + I]
#define TOTAL(array, k) (array + INPUTS * ITEMS + (k))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(int_arithmetic) {
    uint x = IN(ints, 0), y = IN(ints, 1);
    OUT(ints, 0) = x + y;
    OUT(ints, 1) = x - y * n;
    OUT(ints, 2) = (x & y) | (x ^ 77);
    OUT(ints, 3) = x << y;
    OUT(ints, 4) = x >> y;
    OUT(ints, 5) = (int)x >> y;
    OUT(ints, 6) = min((int)x, (int)y) ^ max((int)x, n);
}

KERNEL(int_division) {
    int x = IN(ints, 0), y = IN(ints, 1) >> (I & 31);
    y = y == 0 || y == -1 ? 3 : y;
    OUT(ints, 0) = x / y;
    OUT(ints, 1) = IN(ints, 2) % y;
    OUT(ints, 2) = x / 7 + x % 1000 + 100 / n;
}

KERNEL(bit_counts) {
    int x = IN(ints, 0);
    OUT(ints, 0) = popcount(x);
    OUT(ints, 1) = clz(x);
    OUT(ints, 2) = ctz(x);
    OUT(longs, 0) = popcount(IN(longs, 0)) * 100 + clz(IN(longs, 1));
}

KERNEL(long_arithmetic) {
    ulong x = IN(longs, 0), y = IN(longs, 1);
    OUT(longs, 0) = x + y;
    OUT(longs, 1) = x * y - y;
    OUT(longs, 2) = (x & y) | (x ^ 77);
    OUT(longs, 3) = x << y;
    OUT(longs, 4) = x >> y;
    OUT(longs, 5) = (long)x >> y;
    OUT(longs, 6) = min((long)x, (long)y) ^ max((long)x, 5L);
}

KERNEL(widening) {
    ulong x = IN(longs, 0);
    OUT(longs, 0) = x + IN(ints, 0);
    OUT(longs, 1) = x + (uint)IN(ints, 1);
    OUT(longs, 2) = (x ^ IN(ints, 2)) + (x & IN(ints, 3));
    OUT(longs, 3) = (x | IN(ints, 4)) + (x | (uint)IN(ints, 5));
    OUT(longs, 4) = (x ^ (uint)IN(ints, 6)) + (x & (uint)IN(ints, 7));
    OUT(longs, 5) = (long)IN(ints, 0) * IN(ints, 7);
}

KERNEL(high_products) {
    int x = IN(ints, 0), y = IN(ints, 1);
    OUT(ints, 0) = mul_hi(x, y);
    OUT(ints, 1) = mul_hi((uint)x, (uint)y);
    OUT(longs, 0) = mul_hi(IN(longs, 0), IN(longs, 1));
    OUT(longs, 1) = (long)x * (long)(uint)y;
}

KERNEL(long_division) {
    long x = IN(longs, 0), y = IN(longs, 1) >> (I & 63);
    y = y == 0 || y == -1 ? 3 : y;
    OUT(longs, 0) = x / 1000003;
    OUT(longs, 1) = (ulong)x % 10;
    OUT(longs, 2) = y / 8;
}

#define REAL_KERNELS(type, array) \
    KERNEL(type##_arithmetic) { \
        type x = IN(array, 0), y = IN(array, 1), z = IN(array, 2); \
        OUT(array, 0) = x + y; \
        OUT(array, 1) = x * y - z; \
        OUT(array, 2) = fma(x, -y, fabs(z)); \
        OUT(array, 3) = -fabs(x); \
        OUT(array, 4) = fma(array[n], array[n + 1], array[n + 2]); \
    } \
    KERNEL(type##_division) { \
        OUT(array, 0) = IN(array, 0) / IN(array, 1); \
        OUT(array, 1) = array[n] / array[n + 1]; \
        OUT(array, 2) = (type)IN(ints, 0) / (type)IN(ints, 1); \
    } \
    KERNEL(type##_root) { \
        OUT(array, 0) = sqrt(IN(array, 0)); \
        OUT(array, 1) = sqrt((type)(uint)IN(ints, 0)); \
        OUT(array, 2) = sqrt(fabs(array[n])); \
    } \
    KERNEL(type##_rounding) { \
        type x = IN(array, 0); \
        OUT(array, 0) = floor(x) + 0; \
        OUT(array, 1) = ceil(x) + 0; \
        OUT(array, 2) = rint(x) + 0; \
    } \
    KERNEL(type##_comparison) { \
        type x = IN(array, 0), y = IN(array, 1), z = IN(array, 2); \
        OUT(array, 0) = x < y ? x : z; \
        OUT(ints, 0) = (x <= y) & (y != z) ? I : n; \
        OUT(ints, 1) = (x == y) | (z > x) ? I : n; \
    }
REAL_KERNELS(float, floats)
REAL_KERNELS(double, doubles)

KERNEL(integer_comparison) {
    int x = IN(ints, 0), y = IN(ints, 1), z = IN(ints, 2);
    long a = IN(longs, 0), b = IN(longs, 1), c = IN(longs, 2);
    OUT(ints, 0) = (x < y) & (y < z) ? I : n;
    OUT(ints, 1) = (x != y) & (z == 0) ? I : n;
    OUT(ints, 2) = ((uint)x < (uint)z) & ((uint)z < (uint)y) ? I : n;
    OUT(longs, 0) = (a < b) & (b < c) ? a : c;
    OUT(longs, 1) = (a != b) & (c == 0) ? a : c;
    OUT(longs, 2) = ((ulong)a < (ulong)c) & ((ulong)c < (ulong)b) ? a : c;
}

KERNEL(to_reals) {
    OUT(floats, 0) = IN(ints, 0);
    OUT(floats, 1) = IN(longs, 0);
    OUT(floats, 2) = IN(doubles, 0);
    OUT(floats, 3) = IN(bytes, 0);
    OUT(floats, 4) = (uchar)IN(bytes, 1);
    OUT(floats, 5) = IN(shorts, 0);
    OUT(floats, 6) = (ushort)IN(shorts, 1);
    OUT(doubles, 0) = IN(ints, 1);
    OUT(doubles, 1) = IN(longs, 1);
    OUT(doubles, 2) = IN(floats, 0);
    OUT(doubles, 3) = 2.5;
}

/* C leaves a cast undefined beyond the type's range, so these compare with the conversions that saturate. */
#ifdef __SPIR__
#define SATURATED(type, x) (type)(x)
#else
#define SATURATED(type, x) convert_##type##_sat(x)
#endif

KERNEL(to_integers) {
    OUT(ints, 0) = SATURATED(int, IN(floats, 0));
    OUT(ints, 1) = SATURATED(int, IN(doubles, 0));
    OUT(longs, 0) = SATURATED(long, IN(doubles, 1));
    OUT(ints, 2) = convert_int_sat(IN(floats, 1));
    OUT(longs, 1) = convert_long_sat(IN(floats, 2));
    OUT(ints, 3) = (int)IN(longs, 0);
    OUT(longs, 2) = IN(ints, 0);
}

KERNEL(small_integers) {
    uint x = IN(ints, 0);
    OUT(ints, 0) = x + IN(bytes, 0);
    OUT(ints, 1) = x + (uchar)IN(bytes, 1);
    OUT(ints, 2) = x + IN(shorts, 0);
    OUT(ints, 3) = x + (ushort)IN(shorts, 1);
    OUT(ints, 4) = IN(bytes, 2) == 0 ? IN(shorts, 2) : IN(bytes, 3);
    OUT(ints, 5) = IN(shorts, 3) == 0 ? (ushort)IN(shorts, 4) : (uchar)IN(bytes, 4);
    OUT(bytes, 0) = x;
    OUT(shorts, 0) = x;
}

KERNEL(small_integers_and_constants) {
    OUT(ints, 0) = IN(bytes, 0) + 100000;
    OUT(ints, 1) = (uchar)IN(bytes, 1) + 100000;
    OUT(ints, 2) = IN(shorts, 0) - 100000;
    OUT(ints, 3) = (ushort)IN(shorts, 1) - 100000;
    OUT(ints, 4) = IN(shorts, 2) == IN(ints, 0) >> 16 ? I : n;
}

KERNEL(long_shifts) {
    long x = IN(longs, 0);
    OUT(longs, 0) = (ulong)x << (IN(ints, 0) & 63);
    OUT(longs, 1) = x >> (IN(ints, 1) & 63);
    OUT(longs, 2) = (ulong)x >> (IN(ints, 2) & 63);
}

KERNEL(uniform_memory) {
    OUT(longs, 0) = (ulong)longs[n] + ints[n] + bytes[n] + shorts[n];
    if (I == 0) {
        *TOTAL(ints, 0) = n;
        *TOTAL(doubles, 0) = doubles[n];
        *TOTAL(bytes, 0) = n;
        *TOTAL(shorts, 0) = n;
    }
}

KERNEL(int_atomics) {
    atomic_add(TOTAL(ints, I % 5), IN(ints, 0));
    OUT(ints, 1) = atomic_add(&IN(ints, 1), I);
    OUT(ints, 2) = atomic_xchg(&IN(ints, 2), I);
    OUT(ints, 3) = atomic_cmpxchg(&IN(ints, 3), 0, I);
    atomic_xchg(&IN(ints, 4), I);
    atomic_cmpxchg(&IN(ints, 5), 0, I);
}

KERNEL(long_atomics) {
    atom_add(TOTAL(longs, I % 5), IN(longs, 0));
    OUT(longs, 1) = atom_add(&IN(longs, 1), (long)I << 30);
    OUT(longs, 2) = atom_xchg(&IN(longs, 2), (long)I << 30);
    OUT(longs, 3) = atom_cmpxchg(&IN(longs, 3), 0, (long)I << 30);
    atom_xchg(&IN(longs, 4), I);
    atom_cmpxchg(&IN(longs, 5), 0, I);
}

KERNEL(shared_atomics) {
    local int counts[4], own[5][GROUP];
    for (int k = 0; k < 5; k++)
        own[k][LANE] = IN(ints, k);
    counts[LANE % 4] = 0;
    SYNC();
    atomic_add(&counts[LANE % 4], IN(ints, 5));
    OUT(ints, 0) = atomic_add(&own[0][LANE], I);
    OUT(ints, 1) = atomic_xchg(&own[1][LANE], I);
    OUT(ints, 2) = atomic_cmpxchg(&own[2][LANE], 0, I);
    atomic_xchg(&own[3][LANE], I);
    atomic_cmpxchg(&own[4][LANE], 0, I);
    SYNC();
    OUT(ints, 3) = counts[I % 4] ^ own[0][LANE] ^ own[1][LANE] ^ own[2][LANE] ^ own[3][LANE] ^ own[4][LANE];
}

KERNEL(shared_memory) {
    local long wide[GROUP];
    local int4 fours[GROUP];
    local char narrow[GROUP];
    local short halves[GROUP];
    wide[LANE] = IN(longs, 0);
    fours[LANE] = (int4)(IN(ints, 0), IN(ints, 1), I, n);
    narrow[LANE] = IN(bytes, 0);
    halves[LANE] = IN(shorts, 0);
    SYNC();
    int other = GROUP - 1 - LANE;
    int4 four = fours[other];
    OUT(longs, 0) = wide[other] ^ wide[n];
    OUT(ints, 0) = four.x ^ four.y * 3u ^ four.z * 5u ^ four.w * 7u;
    OUT(ints, 1) = narrow[other] + halves[other];
}

KERNEL(reduction) {
    local uint sums[GROUP];
    sums[LANE] = IN(ints, 0);
    for (int step = 1; step < GROUP; step *= 2) {
        SYNC();
        if (LANE % (2 * step) == 0 && LANE + step < GROUP)
            sums[LANE] += sums[LANE + step];
    }
    if (LANE == 0)
        OUT(ints, 0) = sums[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    OUT(ints, 1) = *TOTAL(ints, I - LANE);
}

KERNEL(divergent_loops) {
    uint x = IN(ints, 0) & 1023, steps = 0;
    for (int round = 0; round < n; round++) {
        while (x > 1) {
            if (x % 2)
                x = 3 * x + 1;
            else
                x /= 2;
            if (++steps % 37 == 0)
                break;
        }
        x += ints[round] & 7;
    }
    OUT(ints, 0) = steps;
}

KERNEL(simple_loop) {
    uint x = IN(ints, 0), steps = 0;
    do
        x = (x ^ ints[steps++]) >> 3;
    while (x % 4 && steps < ITEMS);
    OUT(ints, 0) = x;
    }

KERNEL(strided_loop) {
    for (int k = LANE; k < n * 20; k += (int)get_local_size(0))
        OUT(ints, k % OUTPUTS) = ints[k];
}

KERNEL(uniform_branches) {
    for (int k = 0; k < n; k++) {
        if (ints[k] & 1)
            OUT(ints, k % 4) = IN(ints, 0) ^ k;
        else
            OUT(longs, k % 4) = IN(longs, 1) ^ k;
    }
}

KERNEL(tangled_jumps) {
    uint x = IN(ints, 0), steps = 0;
    for (;;) {
        for (;;) {
            x = ints[x % ITEMS] * 31u + ++steps;
            if (x % 29 == 0)
                goto out;
            if (x % 5 == 0)
                break;
            if (x % 7 == 0) {
                OUT(ints, 1) = x;
                goto middle;
            }
        }
        OUT(ints, 2) = x;
        if (x % 11 == 0)
            break;
    middle:
        OUT(ints, 3) += steps;
    }
    OUT(ints, 4) = steps;
out:
    OUT(ints, 0) = x;
}

KERNEL(private_array) {
    long values[64];
    for (int k = 0; k < 64; k++)
        values[k] = longs[k] ^ I;
    for (int k = 0; k < n; k++)
        values[IN(ints, k % INPUTS) & 63] ^= values[k] >> 1;
    OUT(longs, 0) = values[IN(ints, 0) & 63];
}

KERNEL(array_in_registers) {
    int values[6];
    for (int k = 0; k < 6; k++)
        values[k] = IN(ints, k);
    values[n % 6] = I;
    OUT(ints, 0) = values[(uint)IN(ints, 6) % 6] ^ values[(n + 1) % 6];
}

KERNEL(many_conditions) {
    int x = IN(ints, 0), total = 0;
    bool a = x > 0, b = x & 1, c = x & 2, d = x % 3, e = IN(floats, 0) < 1, f = IN(longs, 0) < 0;
    for (int k = 0; k < n; k++) {
        int y = ints[k] & 255;
        total = (a ? y : 1) + (b ? total : y) + (c ? k : total / 2) + (d ? 5 : y) + (e ? y : k) + (f ? 3 : y);
        if (a != (k & 1))
            OUT(ints, 1) += total;
    }
    OUT(ints, 0) = total;
}

KERNEL(spills) {
    uint values[130];
#pragma unroll
    for (int k = 0; k < 130; k++)
        values[k] = ints[I + 3 * k];
    for (int round = 0; round < n; round++)
#pragma unroll
        for (int k = 0; k < 130; k++)
            values[k] = values[k] * 3 + values[(k + 1) % 130];
    uint total = 0;
#pragma unroll
    for (int k = 0; k < 130; k++)
        total = total * 5 + values[k];
    OUT(ints, 0) = total;
}

__attribute__((noinline)) uint mixed(uint x, int rounds) {
    while (rounds-- > 0 && x % 4)
        x = x * 9 + 1;
    return x;
}

KERNEL(calls) {
    uint x = IN(ints, 0);
    OUT(ints, 0) = x & 8 ? mixed(x, n) : mixed(x + 1, I % 3) + 1;
}
