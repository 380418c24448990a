#include "stream.isph"

static task void multiply_share(const uniform float a[], const uniform float columns[], uniform float c[],
                                uniform int n) {
    foreach_item (cell, n * n) {
        int row = cell / n;
        int col = cell % n;
        float sum = 0;
        for (uniform int k = 0; k < n; k++) {
            sum += a[row * n + k] * columns[col * n + k];
        }
        c[cell] = sum;
    }
}

export void multiply(const uniform float a[], const uniform float columns[], uniform float c[], uniform int n) {
    launch_over(n * n) multiply_share(a, columns, c, n);
}
