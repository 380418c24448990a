#include "peer.cuh"

__global__ void multiply(int cells, const float *a, const float *columns, float *c, int n) {
    int cell = stream_index();
    if (cell >= cells) {
        return;
    }
    int row = cell / n;
    int col = cell % n;
    float sum = 0;
    for (int k = 0; k < n; k++) {
        sum += a[row * n + k] * columns[col * n + k];
    }
    c[cell] = sum;
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::MatMulFlat<Buffer> p(peer);
    peer.time([&] {
        p.transpose();
        peer.upload(p.a, p.columns);
        peer.kernels([&] { launch(multiply, p.n * p.n, p.a.device, p.columns.device, p.c.device, p.n); });
        peer.download(p.c);
    });
    p.report();
}
