#include "placement/forecast.h"

#include "base/arena.h"

/* These are from the benchmark's workloads on an H100. A trial corrects them for a slower GPU. */
static const double launch_ns = 40e3, queued_launch_ns = 10e3, bytes_per_ns = 30, launches_in_a_scope = 32;
/* A full GPU does the work of 20 to 180 vector cores, and one such core that of a hundred of its threads. */
static const double cores_in_a_gpu = 80, threads_in_a_core = 100;

double forecast_gpu(const Profile *profile, double host_ns, uint32_t cores, bool stays) {
    double kernel = host_ns * cores / MIN(cores_in_a_gpu, profile->threads / threads_in_a_core);
    double data = profile->marshal_ns + profile->bytes / bytes_per_ns;
    return kernel + (stays ? queued_launch_ns + data / launches_in_a_scope : launch_ns + data);
}
