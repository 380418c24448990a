#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int rows = peer.size(19, 400, 1500);
    int cols = peer.size(27, 600, 2000);
    int generations = peer.size(3, 15, 30);
    std::vector<uint8_t> cells(rows * cols), successor(rows * cols);
    auto seed = [&] {
        Random random(18);
        for (uint8_t &cell : cells) {
            cell = random.next_int(3) == 0;
        }
    };
    peer.time(seed, [&] {
        for (int generation = 0; generation < generations; generation++) {
            ispc::advance(cells.data(), successor.data(), rows, cols);
            cells.swap(successor);
        }
    });
    check::exact_rows("cells", std::vector<bool>(cells.begin(), cells.end()), cols);
}
