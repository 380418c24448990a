#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::ConvolveArgb<Buffer> p(peer);
    peer.time([&] { ispc::convolve(p.source.data(), p.target.data(), p.width, p.height, p.weights.data(), p.radius); });
    p.report();
}
