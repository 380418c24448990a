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

static void fill_disc(std::vector<float> &weights, int radius) {
    float total = 0;
    auto weight = weights.begin();
    for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++) {
            *weight = float(std::clamp(radius + 0.5 - std::sqrt(double(x * x + y * y)), 0.0, 1.0));
            total += *weight++;
        }
    }
    for (float &each : weights) {
        each /= total;
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int width = peer.size(27, 480, 3200);
    int height = peer.size(19, 360, 1800);
    int radius = peer.size(2, 3, 3);
    Buffer<float> weights((2 * radius + 1) * (2 * radius + 1));
    fill_disc(weights.host, radius);
    Random random(9);
    Buffer<int> source(width * height), target(width * height);
    for (int &pixel : source.host) {
        pixel = random.next_int();
    }
    peer.time([&] {
        peer.upload(source, weights);
        peer.kernels([&] { launch(convolve, height, source.device, target.device, width, weights.device, radius); });
        peer.download(target);
    });
    check::exact("image", target.host);
}
