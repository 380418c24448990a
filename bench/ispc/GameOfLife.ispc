#include "stream.isph"

static inline int at(const uniform uint8 cells[], uniform int cols, int row, uniform int col) {
    return cells[row * cols + col];
}

static inline int neighbours(const uniform uint8 cells[], uniform int rows, uniform int cols, int row,
                             uniform int col) {
    int up = row == 0 ? rows - 1 : row - 1;
    int down = row == rows - 1 ? 0 : row + 1;
    uniform int left = col == 0 ? cols - 1 : col - 1;
    uniform int right = col == cols - 1 ? 0 : col + 1;
    return at(cells, cols, up, left) + at(cells, cols, up, col) + at(cells, cols, up, right) +
           at(cells, cols, row, left) + at(cells, cols, row, right) +
           at(cells, cols, down, left) + at(cells, cols, down, col) + at(cells, cols, down, right);
}

static task void advance_share(const uniform uint8 cells[], uniform uint8 successor[], uniform int rows,
                               uniform int cols) {
    foreach_item (row, rows) {
        for (uniform int col = 0; col < cols; col++) {
            int alive = neighbours(cells, rows, cols, row, col);
            successor[row * cols + col] = alive == 3 || (alive == 2 && at(cells, cols, row, col) != 0) ? 1 : 0;
        }
    }
}

export void advance(const uniform uint8 cells[], uniform uint8 successor[], uniform int rows, uniform int cols) {
    launch_over(rows) advance_share(cells, successor, rows, cols);
}
