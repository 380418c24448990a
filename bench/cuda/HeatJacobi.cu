#include "peer.cuh"

__global__ void diffuse(int inner_rows, const double *current, double *next, int side, double diffusion) {
    int i = 1 + stream_index();
    if (i > inner_rows) {
        return;
    }
    const double *here = current + i * side, *above = here - side, *below = here + side;
    double *out = next + i * side;
    for (int j = 1; j < side - 1; j++) {
        out[j] = here[j] + diffusion * (above[j] + below[j] + here[j - 1] + here[j + 1] - 4 * here[j]);
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int side = peer.size(21, 500, 2000);
    int steps = peer.size(5, 100, 200);
    Buffer<double> even(side * side), odd(side * side);
    Buffer<double> *current = &even, *next = &odd;
    auto reset = [&] {
        Random random(10);
        for (double &cell : current->host) {
            cell = 15 + 10 * random.next_double();
        }
        std::fill_n(current->host.begin(), side, 100.0);
        next->host = current->host;
    };
    peer.time(reset, [&] {
        peer.upload(*current, *next);
        peer.kernels([&] {
            for (int step = 0; step < steps; step++) {
                launch(diffuse, side - 2, current->device, next->device, side, 0.2);
                std::swap(current, next);
            }
        });
        peer.download(*current);
    });
    check::exact_rows("temperature", current->host, side);
}
