#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::BlackScholes<Buffer> p(peer);
    peer.time([&] {
        ispc::price_all(p.n, p.prices.data(), p.call.data(), p.spot.data(), p.strike.data(), p.years.data(),
                        p.volatility.data());
    });
    p.report();
}
