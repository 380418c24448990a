#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::Mandelbrot<Buffer> p(peer);
    peer.time([&] { ispc::render(p.image.data(), p.side, p.limit); });
    p.report();
}
