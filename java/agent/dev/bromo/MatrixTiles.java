package dev.bromo;

/** {@link KernelContext#multiplyTile}. */
final class MatrixTiles {
    private static final int ROWS = KernelContext.TILE_ROWS;
    private static final int COLUMNS = KernelContext.TILE_COLUMNS;
    private static final int STEP = 32;

    private MatrixTiles() {}

    static void multiply(KernelContext kc, HalfArray a, HalfArray b, FloatArray c, int rows, int columns, int depth,
                         int top, int left) {
        boolean fits = Intrinsics.compiled() && Intrinsics.hasTensorCores() && a.storage != null && b.storage != null
            && c.storage != null && kc.groupSize() == KernelContext.TILE_GROUP
            && Intrinsics.constant(Math.min(1, rows & ROWS - 1 | columns & COLUMNS - 1 | depth & STEP - 1)) == 0
            && Intrinsics.constant(Math.min(1, depth)) == 1;
        if (fits && top >= 0 && left >= 0 && top < rows && left < columns) {
            Intrinsics.multiply(a.storage, top * depth, depth, b.storage, left, columns, c.storage,
                                top * columns + left, columns, depth);
        } else if (!fits) {
            multiplyCells(kc, a, b, c, rows, columns, depth, top, left);
        }
    }

    private static void multiplyCells(KernelContext kc, HalfArray a, HalfArray b, FloatArray c, int rows, int columns,
                                      int depth, int top, int left) {
        for (int cell = kc.localIndex(); cell < ROWS * COLUMNS; cell += kc.groupSize()) {
            int row = top + (cell >> Integer.numberOfTrailingZeros(COLUMNS));
            int column = left + (cell & COLUMNS - 1);
            if (row >= 0 && column >= 0 && row < rows && column < columns) {
                float sum = 0;
                for (int k = 0; k < depth; k++) {
                    sum += a.get(row * depth + k) * b.get(k * columns + column);
                }
                c.set(row * columns + column, sum);
            }
        }
    }
}
