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

static void randomise(std::vector<float> &matrix, Random &random) {
    for (float &cell : matrix) {
        cell = 2 * random.next_float() - 1;
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int n = peer.size(21, 350, 1100);
    Random random(3);
    Buffer<float> a(n * n), columns(n * n), c(n * n);
    std::vector<float> b(n * n);
    randomise(a.host, random);
    randomise(b, random);
    peer.time([&] {
        for (int row = 0; row < n; row++) {
            for (int col = 0; col < n; col++) {
                columns[col * n + row] = b[row * n + col];
            }
        }
        peer.upload(a, columns);
        peer.kernels([&] { launch(multiply, n * n, a.device, columns.device, c.device, n); });
        peer.download(c);
    });
    check::exact("product", c.host);
}
