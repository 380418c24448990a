#include "stream.isph"

static const uniform double RATE = 0.03d;
static const uniform double TAIL[5] = {1.330274429d, -1.821255978d, 1.781477937d, -0.356563782d, 0.319381530d};

static inline double normal_cdf(double x) {
    double t = 1 / (1 + 0.2316419d * abs(x));
    double series = 0;
    for (uniform int k = 0; k < 5; k++) {
        series = (series + TAIL[k]) * t;
    }
    double tail = series * exp(-x * x / 2) / sqrt(2 * PI_DOUBLE);
    return x < 0 ? tail : 1 - tail;
}

static inline double price(bool call, double spot, double strike, double years, double volatility) {
    double spread = volatility * root(years);
    double d1 = (log(spot / strike) + (RATE + volatility * volatility / 2) * years) / spread;
    double d2 = d1 - spread;
    double discounted = strike * exp(-RATE * years);
    if (call) {
        return spot * normal_cdf(d1) - discounted * normal_cdf(d2);
    }
    return discounted * normal_cdf(-d2) - spot * normal_cdf(-d1);
}

static task void price_share(uniform int n, uniform double prices[], const uniform uint8 call[],
                             const uniform double spot[], const uniform double strike[], const uniform double years[],
                             const uniform double volatility[]) {
    foreach_item (i, n) {
        prices[i] = price(call[i] != 0, spot[i], strike[i], years[i], volatility[i]);
    }
}

export void price_all(uniform int n, uniform double prices[], const uniform uint8 call[], const uniform double spot[],
                      const uniform double strike[], const uniform double years[], const uniform double volatility[]) {
    launch_over(n) price_share(n, prices, call, spot, strike, years, volatility);
}
