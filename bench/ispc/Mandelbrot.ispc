#include "stream.isph"

static inline int escape(double re, double im, uniform int limit) {
    double x = 0, y = 0;
    int steps = 0;
    while (steps < limit && x * x + y * y <= 4.0d) {
        double next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
        steps++;
    }
    return steps;
}

static task void render_share(uniform int image[], uniform int side, uniform int limit) {
    foreach_item (i, side * side) {
        image[i] = escape(3.0d * (i % side) / side - 2.0d, 3.0d * (i / side) / side - 1.5d, limit);
    }
}

export void render(uniform int image[], uniform int side, uniform int limit) {
    launch_over(side * side) render_share(image, side, limit);
}
