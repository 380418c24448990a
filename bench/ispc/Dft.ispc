#include "stream.isph"

static task void transform_share(uniform int n, const uniform double re[], const uniform double im[],
                                 uniform double out_re[], uniform double out_im[]) {
    foreach_item (k, n) {
        double sum_re = 0, sum_im = 0;
        for (uniform int t = 0; t < n; t++) {
            double angle = -2 * PI_DOUBLE * k * t / n;
            double cosine = cos(angle);
            double sine = sin(angle);
            sum_re += re[t] * cosine - im[t] * sine;
            sum_im += re[t] * sine + im[t] * cosine;
        }
        out_re[k] = sum_re;
        out_im[k] = sum_im;
    }
}

export void transform(uniform int n, const uniform double re[], const uniform double im[], uniform double out_re[],
                      uniform double out_im[]) {
    launch_over(n) transform_share(n, re, im, out_re, out_im);
}
