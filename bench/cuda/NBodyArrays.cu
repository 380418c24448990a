#include "peer.cuh"

constexpr float DT = 0.01f;
constexpr float SOFTENING = 0.05f;

struct Bodies {
    float *x, *y, *z, *vx, *vy, *vz, *mass;
};

__global__ void kick(int count, Bodies b) {
    int i = stream_index();
    if (i >= count) {
        return;
    }
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < count; j++) {
        float dx = b.x[j] - b.x[i];
        float dy = b.y[j] - b.y[i];
        float dz = b.z[j] - b.z[i];
        // sqrtf has the bits of Java's (float) Math.sqrt.
        float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + SOFTENING);
        float pull = b.mass[j] * inverse * inverse * inverse;
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
    }
    b.vx[i] += ax * DT;
    b.vy[i] += ay * DT;
    b.vz[i] += az * DT;
}

__global__ void drift(int count, Bodies b) {
    int i = stream_index();
    if (i < count) {
        b.x[i] += b.vx[i] * DT;
        b.y[i] += b.vy[i] * DT;
        b.z[i] += b.vz[i] * DT;
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::NBodyArrays<Buffer> p(peer);
    Bodies bodies = {p.x.device, p.y.device, p.z.device, p.vx.device, p.vy.device, p.vz.device, p.mass.device};
    auto reset = [&] { p.reset(); };
    peer.time(reset, [&] {
        peer.upload(p.x, p.y, p.z, p.vx, p.vy, p.vz, p.mass);
        peer.kernels([&] {
            for (int step = 0; step < p.steps; step++) {
                launch(kick, p.count, bodies);
                launch(drift, p.count, bodies);
            }
        });
        peer.download(p.x, p.y, p.z, p.vx, p.vy, p.vz);
    });
    p.report();
}
