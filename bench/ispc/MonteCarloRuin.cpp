#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int trials = peer.size(301, 40000, 1000000);
    int weeks = peer.size(52, 260, 260);
    int64_t ruined = 0;
    peer.time([&] { ruined = ispc::count_ruined(trials, weeks); });
    check::exact("ruined", ruined);
}
