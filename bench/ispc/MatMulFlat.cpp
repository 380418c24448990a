#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::MatMulFlat<Buffer> p(peer);
    peer.time([&] {
        p.transpose();
        ispc::multiply(p.a.data(), p.columns.data(), p.c.data(), p.n);
    });
    p.report();
}
