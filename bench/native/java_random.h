// The generator that java.util.Random specifies, so that the inputs are those of the Java workloads.
#pragma once

#include <cstdint>

class Random {
  public:
    explicit Random(uint64_t seed) : state((seed ^ MULTIPLIER) & MASK) {
    }

    int32_t next_int() {
        return next(32);
    }

    int32_t next_int(int32_t bound) {
        if ((bound & (bound - 1)) == 0) {
            return int32_t(int64_t(bound) * next(31) >> 31);
        }
        for (;;) {
            int32_t bits = next(31);
            int32_t value = bits % bound;
            if (int64_t(bits) - value + (bound - 1) <= INT32_MAX) {
                return value;
            }
        }
    }

    bool next_boolean() {
        return next(1) != 0;
    }

    float next_float() {
        return float(next(24)) * 0x1p-24f;
    }

    double next_double() {
        int64_t high = next(26);
        return double((high << 27) + next(27)) * 0x1p-53;
    }

  private:
    static constexpr uint64_t MULTIPLIER = 0x5DEECE66D;
    static constexpr uint64_t MASK = (uint64_t(1) << 48) - 1;
    uint64_t state;

    int32_t next(int bits) {
        state = (state * MULTIPLIER + 0xB) & MASK;
        return int32_t(state >> (48 - bits));
    }
};
