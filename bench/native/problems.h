// The sizes, inputs and checked results of the workloads that have both a CUDA and an ISPC version.
// Each peer supplies its own Buffer, which keeps its elements in a vector named `host`.
#pragma once

#include "run.h"

namespace problem {

template <template <class> class Buffer> struct BlackScholes {
    int n;
    Buffer<uint8_t> call;
    Buffer<double> spot, strike, years, volatility, prices;

    explicit BlackScholes(const Run &run)
        : n(run.size(501, 600000, 16000000)), call(n), spot(n), strike(n), years(n), volatility(n), prices(n) {
        Random random(7);
        for (int i = 0; i < n; i++) {
            call[i] = random.next_boolean();
            spot[i] = 50 + 100 * random.next_double();
            strike[i] = 50 + 5 * random.next_int(21);
            years[i] = 0.1 + 3 * random.next_double();
            volatility[i] = 0.1 + 0.5 * random.next_double();
        }
    }

    void report() const {
        check::close("prices", "1.0E-12", prices.host);
    }
};

template <template <class> class Buffer> struct ConvolveArgb {
    int width, height, radius;
    Buffer<float> weights;
    Buffer<int> source, target;

    explicit ConvolveArgb(const Run &run)
        : width(run.size(27, 480, 3200)), height(run.size(19, 360, 1800)), radius(run.size(2, 3, 3)),
          weights((2 * radius + 1) * (2 * radius + 1)), source(width * height), target(width * height) {
        fill_disc();
        Random random(9);
        for (int &pixel : source.host) {
            pixel = random.next_int();
        }
    }

    void report() const {
        check::exact("image", target.host);
    }

  private:
    void fill_disc() {
        float total = 0;
        auto weight = weights.host.begin();
        for (int y = -radius; y <= radius; y++) {
            for (int x = -radius; x <= radius; x++) {
                *weight = float(std::clamp(radius + 0.5 - std::sqrt(double(x * x + y * y)), 0.0, 1.0));
                total += *weight++;
            }
        }
        for (float &each : weights.host) {
            each /= total;
        }
    }
};

template <template <class> class Buffer> struct Dft {
    int n;
    Buffer<double> re, im, out_re, out_im;

    explicit Dft(const Run &run) : n(run.size(45, 1100, 6000)), re(n), im(n), out_re(n), out_im(n) {
        Random random(8);
        for (int t = 0; t < n; t++) {
            re[t] = (t % 10 < 5 ? 0.5 : -0.5) + random.next_double() - 0.5;
            im[t] = random.next_double() - 0.5;
        }
    }

    void report() const {
        check::close("real", "1.0E-12", out_re.host);
        check::close("imaginary", "1.0E-12", out_im.host);
    }
};

template <template <class> class Buffer> struct Mandelbrot {
    int side, limit;
    Buffer<int> image;

    explicit Mandelbrot(const Run &run)
        : side(run.size(24, 512, 2048)), limit(run.size(32, 256, 512)), image(side * side) {
    }

    void report() const {
        check::exact("image", image.host);
    }
};

template <template <class> class Buffer> struct MatMulFlat {
    int n;
    Buffer<float> a, columns, c;
    std::vector<float> b;

    explicit MatMulFlat(const Run &run) : n(run.size(21, 350, 1100)), a(n * n), columns(n * n), c(n * n), b(n * n) {
        Random random(3);
        for (std::vector<float> *matrix : {&a.host, &b}) {
            for (float &cell : *matrix) {
                cell = 2 * random.next_float() - 1;
            }
        }
    }

    // The sequential part of the timed work.
    void transpose() {
        for (int row = 0; row < n; row++) {
            for (int col = 0; col < n; col++) {
                columns[col * n + row] = b[row * n + col];
            }
        }
    }

    void report() const {
        check::exact("product", c.host);
    }
};

template <template <class> class Buffer> struct MatMulRows {
    int n, depth, width;
    Buffer<double> a, b, c;

    explicit MatMulRows(const Run &run)
        : n(run.size(19, 550, 1400)), depth(n + 2), width(n + 6), a(n * depth), b(depth * width), c(n * width) {
        Random random(4);
        for (std::vector<double> *matrix : {&a.host, &b.host}) {
            for (double &cell : *matrix) {
                cell = 2 * random.next_double() - 1;
            }
        }
    }

    void report() const {
        check::exact_rows("product", c.host, width);
    }
};

template <template <class> class Buffer> struct NBodyArrays {
    int count, steps;
    Buffer<float> x, y, z, vx, vy, vz, mass;

    explicit NBodyArrays(const Run &run)
        : count(run.size(37, 2000, 12000)), steps(run.size(3, 5, 5)), x(count), y(count), z(count), vx(count),
          vy(count), vz(count), mass(count) {
    }

    void reset() {
        Random random(6);
        for (int i = 0; i < count; i++) {
            x[i] = 20 * random.next_float() - 10;
            y[i] = 20 * random.next_float() - 10;
            z[i] = 2 * random.next_float() - 1;
            vx[i] = -0.1f * y[i];
            vy[i] = 0.1f * x[i];
            vz[i] = 0;
            mass[i] = (0.5f + random.next_float()) / count;
        }
    }

    void report() const {
        using Rows = std::vector<std::vector<float>>;
        check::exact("position", Rows{x.host, y.host, z.host});
        check::exact("velocity", Rows{vx.host, vy.host, vz.host});
    }
};

} // namespace problem
