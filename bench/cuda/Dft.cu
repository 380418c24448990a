#include "peer.cuh"

__global__ void transform(int n, const double *re, const double *im, double *out_re, double *out_im) {
    int k = stream_index();
    if (k >= n) {
        return;
    }
    double sum_re = 0, sum_im = 0;
    for (int t = 0; t < n; t++) {
        double angle = -2 * M_PI * k * t / n;
        double cosine = cos(angle);
        double sine = sin(angle);
        sum_re += re[t] * cosine - im[t] * sine;
        sum_im += re[t] * sine + im[t] * cosine;
    }
    out_re[k] = sum_re;
    out_im[k] = sum_im;
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int n = peer.size(45, 1100, 6000);
    Random random(8);
    Buffer<double> re(n), im(n), out_re(n), out_im(n);
    for (int t = 0; t < n; t++) {
        re[t] = (t % 10 < 5 ? 0.5 : -0.5) + random.next_double() - 0.5;
        im[t] = random.next_double() - 0.5;
    }
    peer.time([&] {
        peer.upload(re, im);
        peer.kernels([&] { launch(transform, n, re.device, im.device, out_re.device, out_im.device); });
        peer.download(out_re, out_im);
    });
    check::close("real", "1.0E-12", out_re.host);
    check::close("imaginary", "1.0E-12", out_im.host);
}
