#include "peer.cuh"

__global__ void multiply(int rows, const double *a, const double *b, double *c, int depth, int width) {
    int i = stream_index();
    if (i >= rows) {
        return;
    }
    double *out = c + i * width;
    for (int k = 0; k < depth; k++) {
        double factor = a[i * depth + k];
        const double *row = b + k * width;
        for (int j = 0; j < width; j++) {
            out[j] += factor * row[j];
        }
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::MatMulRows<Buffer> p(peer);
    peer.time([&] {
        peer.upload(p.a, p.b);
        REQUIRE(cudaMemset(p.c.device, 0, p.c.bytes()));
        peer.kernels([&] { launch(multiply, p.n, p.a.device, p.b.device, p.c.device, p.depth, p.width); });
        peer.download(p.c);
    });
    p.report();
}
