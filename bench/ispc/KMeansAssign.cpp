#include "peer.h"

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int n = peer.size(203, 40000, 600000);
    int k = peer.size(5, 50, 150);
    int dimensions = peer.size(3, 20, 20);
    Random random(12);
    std::vector<double> features(n * dimensions), centres(k * dimensions), errors(n);
    std::vector<int> clusters(n);
    for (double &feature : features) {
        feature = random.next_int(3);
        feature += random.next_double();
    }
    for (int c = 0; c < k; c++) {
        std::copy_n(&features[random.next_int(n) * dimensions], dimensions, &centres[c * dimensions]);
    }
    peer.time([&] { ispc::assign(n, features.data(), k, centres.data(), dimensions, clusters.data(), errors.data()); });
    check::exact("clusters", clusters);
    check::exact("errors", errors);
}
