#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::Dft<Buffer> p(peer);
    peer.time([&] { ispc::transform(p.n, p.re.data(), p.im.data(), p.out_re.data(), p.out_im.data()); });
    p.report();
}
