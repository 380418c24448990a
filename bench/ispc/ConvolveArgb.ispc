#include "stream.isph"

// The sum is exact in double precision, so 0.49999997 does not round to 1, as Math.round requires.
static inline int channel(float value) {
    return clamp((int)floor((double)value + 0.5d), 0, 255);
}

static task void convolve_share(const uniform int source[], uniform int target[], uniform int width,
                                uniform int height, const uniform float weights[], uniform int radius) {
    foreach_item (y, height) {
        for (uniform int x = 0; x < width; x++) {
            float red = 0, green = 0, blue = 0;
            for (uniform int dy = -radius; dy <= radius; dy++) {
                int line = clamp(y + dy, 0, height - 1) * width;
                for (uniform int dx = -radius; dx <= radius; dx++) {
                    int pixel = source[line + clamp(x + dx, 0, width - 1)];
                    uniform float weight = weights[(dy + radius) * (2 * radius + 1) + dx + radius];
                    red += weight * (pixel >> 16 & 0xFF);
                    green += weight * (pixel >> 8 & 0xFF);
                    blue += weight * (pixel & 0xFF);
                }
            }
            int alpha = source[y * width + x] & 0xFF000000;
            target[y * width + x] = alpha | channel(red) << 16 | channel(green) << 8 | channel(blue);
        }
    }
}

export void convolve(const uniform int source[], uniform int target[], uniform int width, uniform int height,
                     const uniform float weights[], uniform int radius) {
    launch_over(height) convolve_share(source, target, width, height, weights, radius);
}
