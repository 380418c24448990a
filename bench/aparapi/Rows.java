/** Aparapi's explicit buffers are flat, so arrays of rows are packed and unpacked as part of the timed work. */
final class Rows {
    private Rows() {
    }

    static void pack(double[][] rows, double[] cells) {
        int width = rows[0].length;
        for (int i = 0; i < rows.length; i++) {
            System.arraycopy(rows[i], 0, cells, i * width, width);
        }
    }

    static void unpack(double[] cells, double[][] rows) {
        int width = rows[0].length;
        for (int i = 0; i < rows.length; i++) {
            System.arraycopy(cells, i * width, rows[i], 0, width);
        }
    }
}
