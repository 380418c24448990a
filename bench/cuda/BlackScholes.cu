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
    problem::BlackScholes<Buffer> p(peer);
    peer.time([&] {
        peer.upload(p.call, p.spot, p.strike, p.years, p.volatility);
        peer.kernels([&] {
            launch(price_all, p.n, p.prices.device, p.call.device, p.spot.device, p.strike.device, p.years.device,
                   p.volatility.device);
        });
        peer.download(p.prices);
    });
    p.report();
}
