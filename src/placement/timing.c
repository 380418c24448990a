#include "placement/timing.h"

#include <math.h>

#include "base/arena.h"
#include "base/clock.h"

/* HotSpot has optimised a hot loop after about this long, on two cores and on sixteen. */
static const double warming_ns = 300.0 * MILLISECOND;
/* Until then it runs profiling code, which is about this much slower for each thread that shares its counters. */
static const double profiling_slowdown = 3;
/* The first launches take paths that compiled code has left out, so each may stall until that is compiled again. On
 * sixteen cores they have taken 200 times as long as a warm one. */
static const double stall_ns_of_a_thread = 20.0 * MILLISECOND, first_slowdown = 12;

enum { COLD_SAMPLES = 3, LAUNCHES_IN_A_SCOPE = 16 };

void timing_add(Timing *timing, double ns, bool is_whole) {
    double previous = timing->last_ns;
    timing->last_ns = ns;
    /* One slow run is noise, but two in a row are a change. */
    bool has_slowed = MIN(ns, previous) > 2 * timing->ns;
    /* The first run is of cold code, and the second may be the lighter of a pair. */
    ns = timing->whole_runs >= 2 ? (ns + previous) / 2 : ns;
    /* Noise only ever adds time. */
    bool is_believed = timing->whole_runs <= (is_whole ? 2 : 0) || ns < timing->ns || has_slowed;
    timing->ns = is_believed ? ns : (7 * timing->ns + MIN(ns, 3 * timing->ns)) / 8;
    timing->samples++;
    timing->whole_runs += is_whole;
}

void timing_restart(Timing *timing) {
    if (timing->whole_runs > 1)
        timing->whole_runs = timing->samples = 1;
}

/* The speed is taken to rise with the square of the time. This is its integral. */
static double least_warm_work(double ns) {
    double share = MIN(ns / warming_ns, 1);
    return warming_ns * share * share * share / 3 + MAX(ns - warming_ns, 0);
}

double jvm_warmth(double from_ns, double to_ns, uint32_t launches, uint32_t threads) {
    double ns = MAX(to_ns - from_ns, 1), mean = (least_warm_work(to_ns) - least_warm_work(from_ns)) / ns;
    double warmth = from_ns >= warming_ns ? 1 : MAX(mean, 1 / (profiling_slowdown * threads));
    double stall_ns = launches >= COLD_LAUNCHES ? 0 : MIN(stall_ns_of_a_thread * threads, warming_ns);
    return MIN(warmth, MAX(1 - stall_ns / ns, 1 / (first_slowdown * threads)));
}

double timing_floor(const Timing *jvm) {
    /* The mean of two launches may still have a stall in it. */
    double ns = jvm->whole_runs == COLD_SAMPLES ? MIN(jvm->ns, jvm->last_ns) : jvm->ns;
    return jvm->samples ? MAX(ns * jvm->warmth, MIN(jvm->recalled, ns)) : jvm->recalled;
}

double timing_likely(const Timing *jvm) {
    return jvm->samples ? sqrt(timing_floor(jvm) * jvm->ns) : jvm->recalled;
}

double timing_hope(const Timing *device, bool may_stay) {
    /* By the samples so far: how many times faster the kernel, and the steps around it, may yet become. */
    static const struct {
        double kernel, rest;
    } gains[COLD_SAMPLES + 1] = {{1, 1}, {1.5, 8}, {1.2, 2}, {1.1, 1.1}};
    if (!device->samples)
        return timing_expected(device);
    double kernel = device->kernel_ns > 0 ? MIN(device->kernel_ns, device->ns) : device->ns;
    double rest = device->ns - kernel, warm_rest = MIN(rest, MAX(rest - device->cold_glue_ns, device->warm_glue_ns));
    if (device->samples > COLD_SAMPLES)
        return kernel + warm_rest;
    rest /= may_stay || device->awaits_tracking ? LAUNCHES_IN_A_SCOPE : 1;
    return kernel / gains[device->samples].kernel + MIN(rest / gains[device->samples].rest, warm_rest);
}

/* The glue is interpreted at first, and a process's first launch loads much of it. What that adds is taken to fall with
 * the number of launches, so a site that hopes for too much loses about the first of these in all. */
void timing_allow_for_cold_glue(Timing *device, double elements) {
    static const double first_launch_ns = 12.0 * MILLISECOND, warm_launch_ns = 45e3;
    bool is_cold = first_launch_ns / device->samples > warm_launch_ns;
    device->cold_glue_ns = is_cold ? first_launch_ns / device->samples / elements : 0;
    device->warm_glue_ns = warm_launch_ns / elements;
}

double timing_expected(const Timing *device) {
    bool trusts_recall = device->recalled > 0 && device->samples < COLD_SAMPLES;
    return !device->samples ? device->recalled : trusts_recall ? MIN(device->recalled, device->ns) : device->ns;
}
