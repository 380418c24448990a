#include "stream.isph"

static task void multiply_share(uniform int rows, const uniform double a[], const uniform double b[],
                                uniform double c[], uniform int depth, uniform int width) {
    foreach_item (i, rows) {
        for (uniform int k = 0; k < depth; k++) {
            double factor = a[i * depth + k];
            for (uniform int j = 0; j < width; j++) {
                c[i * width + j] += factor * b[k * width + j];
            }
        }
    }
}

export void multiply(uniform int rows, const uniform double a[], const uniform double b[], uniform double c[],
                     uniform int depth, uniform int width) {
    launch_over(rows) multiply_share(rows, a, b, c, depth, width);
}
