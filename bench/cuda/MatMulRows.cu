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

static void randomise(std::vector<double> &matrix, Random &random) {
    for (double &cell : matrix) {
        cell = 2 * random.next_double() - 1;
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int n = peer.size(19, 550, 1400);
    int depth = n + 2, width = n + 6;
    Random random(4);
    Buffer<double> a(n * depth), b(depth * width), c(n * width);
    randomise(a.host, random);
    randomise(b.host, random);
    peer.time([&] {
        peer.upload(a, b);
        REQUIRE(cudaMemset(c.device, 0, c.bytes()));
        peer.kernels([&] { launch(multiply, n, a.device, b.device, c.device, depth, width); });
        peer.download(c);
    });
    check::exact_rows("product", c.host, width);
}
