#include "peer.cuh"

__global__ void multiply(int rows, const int *row_start, const int *columns, const double *values, const double *x,
                         double *y) {
    int row = stream_index();
    if (row >= rows) {
        return;
    }
    double sum = 0;
    for (int p = row_start[row]; p < row_start[row + 1]; p++) {
        sum += values[p] * x[columns[p]];
    }
    y[row] = sum;
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    int n = peer.size(211, 600000, 2500000);
    Random random(13);
    Buffer<int> row_start(n + 1);
    for (int row = 0; row < n; row++) {
        row_start[row + 1] = row_start[row] + random.next_int(random.next_int(100) == 0 ? 300 : 30);
    }
    Buffer<int> columns(row_start[n]);
    Buffer<double> values(row_start[n]), x(n), y(n);
    for (int row = 0; row < n; row++) {
        for (int p = row_start[row]; p < row_start[row + 1]; p++) {
            columns[p] = ((row + random.next_int(20001) - 10000) % n + n) % n;
            values[p] = random.next_double() - 0.5;
        }
        std::sort(columns.host.begin() + row_start[row], columns.host.begin() + row_start[row + 1]);
    }
    for (double &element : x.host) {
        element = random.next_double();
    }
    peer.time([&] {
        peer.upload(row_start, columns, values, x);
        peer.kernels([&] { launch(multiply, n, row_start.device, columns.device, values.device, x.device, y.device); });
        peer.download(y);
    });
    check::exact("y", y.host);
}
