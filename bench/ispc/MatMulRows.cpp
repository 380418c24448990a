#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::MatMulRows<Buffer> p(peer);
    peer.time([&] {
        std::fill(p.c.host.begin(), p.c.host.end(), 0.0);
        ispc::multiply(p.n, p.a.data(), p.b.data(), p.c.data(), p.depth, p.width);
    });
    p.report();
}
