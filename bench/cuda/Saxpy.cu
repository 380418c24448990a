#include "peer.cuh"

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = stream_index();
    if (i < n) {
        y[i] += a * x[i];
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int n = peer.size(1003, 36000000, 72000000);
    Random random(1);
    Buffer<float> x(n), y(n);
    std::vector<float> initial(n);
    for (int i = 0; i < n; i++) {
        x[i] = random.next_float() - 0.5f;
        initial[i] = random.next_float();
    }
    auto reset = [&] { y.host = initial; };
    peer.time(reset, [&] {
        peer.upload(x, y);
        peer.kernels([&] { launch(saxpy, n, 2.7f, x.device, y.device); });
        peer.download(y);
    });
    check::exact("y", y.host);
}
