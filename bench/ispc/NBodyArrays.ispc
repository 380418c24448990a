#include "stream.isph"

static const uniform float DT = 0.01f;
static const uniform float SOFTENING = 0.05f;

struct Bodies {
    uniform float *uniform x, *uniform y, *uniform z, *uniform vx, *uniform vy, *uniform vz, *uniform mass;
};

static task void kick_share(uniform int count, const uniform Bodies b) {
    foreach_item (i, count) {
        float ax = 0, ay = 0, az = 0;
        for (uniform int j = 0; j < count; j++) {
            float dx = b.x[j] - b.x[i];
            float dy = b.y[j] - b.y[i];
            float dz = b.z[j] - b.z[i];
            // The square root of a float has the bits of Java's (float) Math.sqrt.
            float inverse = 1 / root(dx * dx + dy * dy + dz * dz + SOFTENING);
            float pull = b.mass[j] * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        b.vx[i] += ax * DT;
        b.vy[i] += ay * DT;
        b.vz[i] += az * DT;
    }
}

static task void drift_share(uniform int count, const uniform Bodies b) {
    foreach_item (i, count) {
        b.x[i] += b.vx[i] * DT;
        b.y[i] += b.vy[i] * DT;
        b.z[i] += b.vz[i] * DT;
    }
}

export void kick(uniform int count, const uniform Bodies &b) {
    launch_over(count) kick_share(count, b);
}

export void drift(uniform int count, const uniform Bodies &b) {
    launch_over(count) drift_share(count, b);
}
