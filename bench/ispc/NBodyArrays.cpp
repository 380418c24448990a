#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    problem::NBodyArrays<Buffer> p(peer);
    ispc::Bodies bodies = {p.x.data(), p.y.data(), p.z.data(), p.vx.data(), p.vy.data(), p.vz.data(), p.mass.data()};
    auto reset = [&] { p.reset(); };
    peer.time(reset, [&] {
        for (int step = 0; step < p.steps; step++) {
            ispc::kick(p.count, bodies);
            ispc::drift(p.count, bodies);
        }
    });
    p.report();
}
