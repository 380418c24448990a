#include "stream.isph"

enum Activation { LEAKY, SIGMOID };

static inline double activate(uniform Activation activation, double x) {
    if (activation == SIGMOID) {
        return 1 / (1 + exp(-x));
    }
    return x > 0 ? x : 0.01d * x;
}

static task void forward_share(uniform int samples, uniform int inputs, uniform int neurons,
                               const uniform double weights[], const uniform double biases[],
                               uniform Activation activation, const uniform double batch[], uniform double outputs[]) {
    foreach_item (sample, samples) {
        for (uniform int n = 0; n < neurons; n++) {
            double sum = biases[n];
            for (uniform int i = 0; i < inputs; i++) {
                sum += weights[n * inputs + i] * batch[sample * inputs + i];
            }
            outputs[sample * neurons + n] = activate(activation, sum);
        }
    }
}

export void forward(uniform int samples, uniform int inputs, uniform int neurons, const uniform double weights[],
                    const uniform double biases[], uniform Activation activation, const uniform double batch[],
                    uniform double outputs[]) {
    launch_over(samples) forward_share(samples, inputs, neurons, weights, biases, activation, batch, outputs);
}
