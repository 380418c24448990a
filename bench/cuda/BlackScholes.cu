#include "peer.cuh"

constexpr double RATE = 0.03;
__constant__ double TAIL[] = {1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530};

__device__ double normal_cdf(double x) {
    double t = 1 / (1 + 0.2316419 * fabs(x));
    double series = 0;
    for (double coefficient : TAIL) {
        series = (series + coefficient) * t;
    }
    double tail = series * exp(-x * x / 2) / sqrt(2 * M_PI);
    return x < 0 ? tail : 1 - tail;
}

__device__ double price(bool call, double spot, double strike, double years, double volatility) {
    double spread = volatility * sqrt(years);
    double d1 = (log(spot / strike) + (RATE + volatility * volatility / 2) * years) / spread;
    double d2 = d1 - spread;
    double discounted = strike * exp(-RATE * years);
    if (call) {
        return spot * normal_cdf(d1) - discounted * normal_cdf(d2);
    }
    return discounted * normal_cdf(-d2) - spot * normal_cdf(-d1);
}

__global__ void price_all(int n, double *prices, const uint8_t *call, const double *spot, const double *strike,
                          const double *years, const double *volatility) {
    int i = stream_index();
    if (i < n) {
        prices[i] = price(call[i], spot[i], strike[i], years[i], volatility[i]);
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int n = peer.size(501, 600000, 16000000);
    Random random(7);
    Buffer<uint8_t> call(n);
    Buffer<double> spot(n), strike(n), years(n), volatility(n), prices(n);
    for (int i = 0; i < n; i++) {
        call[i] = random.next_boolean();
        spot[i] = 50 + 100 * random.next_double();
        strike[i] = 50 + 5 * random.next_int(21);
        years[i] = 0.1 + 3 * random.next_double();
        volatility[i] = 0.1 + 0.5 * random.next_double();
    }
    peer.time([&] {
        peer.upload(call, spot, strike, years, volatility);
        peer.kernels([&] {
            launch(price_all, n, prices.device, call.device, spot.device, strike.device, years.device,
                   volatility.device);
        });
        peer.download(prices);
    });
    check::close("prices", "1.0E-12", prices.host);
}
