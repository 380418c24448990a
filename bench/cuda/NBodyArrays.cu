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
    int count = peer.size(37, 2000, 12000);
    int steps = peer.size(3, 5, 5);
    Buffer<float> x(count), y(count), z(count), vx(count), vy(count), vz(count), mass(count);
    Bodies bodies = {x.device, y.device, z.device, vx.device, vy.device, vz.device, mass.device};
    auto reset = [&] {
        Random random(6);
        for (int i = 0; i < count; i++) {
            x[i] = 20 * random.next_float() - 10;
            y[i] = 20 * random.next_float() - 10;
            z[i] = 2 * random.next_float() - 1;
            vx[i] = -0.1f * y[i];
            vy[i] = 0.1f * x[i];
            vz[i] = 0;
            mass[i] = (0.5f + random.next_float()) / count;
        }
    };
    peer.time(reset, [&] {
        peer.upload(x, y, z, vx, vy, vz, mass);
        peer.kernels([&] {
            for (int step = 0; step < steps; step++) {
                launch(kick, count, bodies);
                launch(drift, count, bodies);
            }
        });
        peer.download(x, y, z, vx, vy, vz);
    });
    using Rows = std::vector<std::vector<float>>;
    check::exact("position", Rows{x.host, y.host, z.host});
    check::exact("velocity", Rows{vx.host, vy.host, vz.host});
}
