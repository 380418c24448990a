#include "stream.isph"

static task void assign_share(uniform int n, const uniform double features[], uniform int k,
                              const uniform double centres[], uniform int dimensions, uniform int clusters[],
                              uniform double errors[]) {
    foreach_item (i, n) {
        int nearest = -1;
        double least = doublebits(0x7FF0000000000000ull);
        for (uniform int c = 0; c < k; c++) {
            double distance = 0;
            for (uniform int d = 0; d < dimensions; d++) {
                double difference = features[i * dimensions + d] - centres[c * dimensions + d];
                distance += difference * difference;
            }
            if (distance < least) {
                least = distance;
                nearest = c;
            }
        }
        clusters[i] = nearest;
        errors[i] = least;
    }
}

export void assign(uniform int n, const uniform double features[], uniform int k, const uniform double centres[],
                   uniform int dimensions, uniform int clusters[], uniform double errors[]) {
    launch_over(n) assign_share(n, features, k, centres, dimensions, clusters, errors);
}
