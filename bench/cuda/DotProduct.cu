#include "peer.cuh"

#include <numeric>

// A stream's sum has no literal form: each block adds its products as a tree, and the host adds the blocks.
__global__ void dot(int n, const double *a, const double *b, double *block_sums) {
    __shared__ double sums[BLOCK];
    int i = stream_index();
    int lane = threadIdx.x;
    sums[lane] = i < n ? a[i] * b[i] : 0;
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (lane < stride) {
            sums[lane] += sums[lane + stride];
        }
    }
    if (lane == 0) {
        block_sums[blockIdx.x] = sums[0];
    }
}

static void randomise(std::vector<double> &values, Random &random) {
    for (double &value : values) {
        value = random.next_double() - 0.25;
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int n = peer.size(2001, 10000000, 40000000);
    Random random(2);
    Buffer<double> a(n), b(n), block_sums(blocks_for(n));
    randomise(a.host, random);
    randomise(b.host, random);
    double result = 0;
    peer.time([&] {
        peer.upload(a, b);
        peer.kernels([&] { launch(dot, n, a.device, b.device, block_sums.device); });
        peer.download(block_sums);
        result = std::accumulate(block_sums.host.begin(), block_sums.host.end(), 0.0);
    });
    check::close("dot", "1.0E-12", {result});
}
