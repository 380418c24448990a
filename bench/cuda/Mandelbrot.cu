#include "peer.cuh"

__device__ int escape(double re, double im, int limit) {
    double x = 0, y = 0;
    int steps = 0;
    while (steps < limit && x * x + y * y <= 4.0) {
        double next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
        steps++;
    }
    return steps;
}

__global__ void render(int pixels, int *image, int side, int limit) {
    int i = stream_index();
    if (i < pixels) {
        image[i] = escape(3.0 * (i % side) / side - 2.0, 3.0 * (i / side) / side - 1.5, limit);
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::Mandelbrot<Buffer> p(peer);
    peer.time([&] {
        peer.kernels([&] { launch(render, p.side * p.side, p.image.device, p.side, p.limit); });
        peer.download(p.image);
    });
    p.report();
}
