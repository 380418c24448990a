#include "peer.cuh"

__device__ int clamp(int value, int low, int high) {
    return max(low, min(high, value));
}

// Adding downwards keeps 0.49999997 from rounding to 1, as Math.round requires.
__device__ int channel(float value) {
    return clamp(__float2int_rd(__fadd_rd(value, 0.5f)), 0, 255);
}

__global__ void convolve(int height, const int *source, int *target, int width, const float *weights, int radius) {
    int y = stream_index();
    if (y >= height) {
        return;
    }
    for (int x = 0; x < width; x++) {
        float red = 0, green = 0, blue = 0;
        for (int dy = -radius; dy <= radius; dy++) {
            int line = clamp(y + dy, 0, height - 1) * width;
            for (int dx = -radius; dx <= radius; dx++) {
                int pixel = source[line + clamp(x + dx, 0, width - 1)];
                float weight = weights[(dy + radius) * (2 * radius + 1) + dx + radius];
                red += weight * (pixel >> 16 & 0xFF);
                green += weight * (pixel >> 8 & 0xFF);
                blue += weight * (pixel & 0xFF);
            }
        }
        int alpha = source[y * width + x] & 0xFF000000;
        target[y * width + x] = alpha | channel(red) << 16 | channel(green) << 8 | channel(blue);
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::ConvolveArgb<Buffer> p(peer);
    peer.time([&] {
        peer.upload(p.source, p.weights);
        peer.kernels(
            [&] { launch(convolve, p.height, p.source.device, p.target.device, p.width, p.weights.device, p.radius); });
        peer.download(p.target);
    });
    p.report();
}
