#include "peer.h"

struct Layer {
    int inputs, neurons;
    ispc::Activation activation;
    std::vector<double> weights, biases;

    Layer(int inputs, int neurons, ispc::Activation activation, Random &random)
        : inputs(inputs), neurons(neurons), activation(activation), weights(neurons * inputs), biases(neurons) {
        double limit = std::sqrt(6.0 / inputs);
        for (int n = 0; n < neurons; n++) {
            biases[n] = 0.1 * random.next_double();
            for (int i = 0; i < inputs; i++) {
                weights[n * inputs + i] = limit * (2 * random.next_double() - 1);
            }
        }
    }

    void forward(int samples, const std::vector<double> &batch, std::vector<double> &outputs) const {
        ispc::forward(samples, inputs, neurons, weights.data(), biases.data(), activation, batch.data(),
                      outputs.data());
    }
};

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int samples = peer.size(35, 2500, 30000);
    int inputs = peer.size(13, 196, 196);
    int neurons = peer.size(11, 100, 200);
    int classes = peer.size(3, 10, 10);
    Random random(17);
    Layer first(inputs, neurons, ispc::LEAKY, random);
    Layer second(neurons, classes, ispc::SIGMOID, random);
    std::vector<double> batch(samples * inputs), hidden(samples * neurons), scores(samples * classes);
    for (double &input : batch) {
        input = random.next_double();
    }
    peer.time([&] {
        first.forward(samples, batch, hidden);
        second.forward(samples, hidden, scores);
    });
    check::exact_rows("hidden", hidden, neurons);
    check::close("scores", "1.0E-12", scores);
}
