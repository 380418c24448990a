/* The cost model that says whether a GPU is worth starting, from what a launch on `cpu` has shown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Of one launch. */
typedef struct {
    double marshal_ns, kernel_ns;
    double bytes;         /* of its arrays, both ways */
    double threads;       /* that it could keep busy on a GPU */
    bool awaits_tracking; /* its objects have not been seen to change, so later launches may not have to walk them */
} Profile;

/* The time of a warm launch. `host_ns` is that of the faster of the kernel and the JVM, on `cores`. */
double forecast_gpu(const Profile *profile, double host_ns, uint32_t cores, bool stays);
