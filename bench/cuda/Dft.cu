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
    problem::Dft<Buffer> p(peer);
    peer.time([&] {
        peer.upload(p.re, p.im);
        peer.kernels([&] { launch(transform, p.n, p.re.device, p.im.device, p.out_re.device, p.out_im.device); });
        peer.download(p.out_re, p.out_im);
    });
    p.report();
}
