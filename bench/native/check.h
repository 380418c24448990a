// Prints results in the lines of Check.java.
#pragma once

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

namespace check {

inline uint64_t digest(int32_t value) {
    return uint64_t(int64_t(value));
}

// Check.java hashes a boolean's text.
inline uint64_t digest(bool value) {
    constexpr int32_t TRUE_HASH = 3569038, FALSE_HASH = 97196323;
    return digest(value ? TRUE_HASH : FALSE_HASH);
}

inline uint64_t digest(float value) {
    int32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return digest(bits);
}

inline uint64_t digest(double value) {
    uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

template <class T> uint64_t digest(const std::vector<T> &values) {
    uint64_t hash = 1;
    for (const T &value : values) {
        hash = (hash ^ digest(value)) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29;
    }
    return hash;
}

template <class T> void exact(const char *name, const std::vector<T> &values) {
    std::printf("exact %s %" PRIx64 "\n", name, digest(values));
}

inline void exact(const char *name, int64_t value) {
    std::printf("exact %s %" PRId64 "\n", name, value);
}

// For a matrix that is an array of rows in Java.
template <class T> void exact_rows(const char *name, const std::vector<T> &cells, int width) {
    std::vector<std::vector<T>> rows;
    for (auto row = cells.begin(); row != cells.end(); row += width) {
        rows.emplace_back(row, row + width);
    }
    exact(name, rows);
}

// The tolerance is compared as text, so it is spelt as Java prints it.
inline void close(const char *name, const char *tolerance, const std::vector<double> &values) {
    constexpr size_t SAMPLES = 64;
    double sum = 0, magnitude = 0;
    for (double value : values) {
        sum += value;
        magnitude += std::fabs(value);
    }
    std::printf("close %s %s %.17g %.17g", name, tolerance, magnitude / values.size(), sum / values.size());
    for (size_t i = 0; i < values.size(); i += std::max<size_t>(1, values.size() / SAMPLES) | 1) {
        std::printf(" %.17g", values[i]);
    }
    std::printf("\n");
}

} // namespace check
