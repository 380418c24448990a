import com.aparapi.Kernel;
import java.util.Random;

/** One thread per cell, where the workload has one index per row. */
final class AparapiMatMulRows extends Kernel {
    private final int n = Check.size(19, 550, 1400);
    private final int inner = n + 2;
    private final int width = n + 6;
    private final double[] a = new double[n * inner];
    private final double[] b = new double[inner * width];
    private final double[] c = new double[n * width];
    private double[][] product;

    @Override
    public void run() {
        int cell = getGlobalId();
        if (cell < n * width) {
            int i = cell / width;
            int j = cell % width;
            double sum = 0;
            for (int k = 0; k < inner; k++) {
                sum += a[i * inner + k] * b[k * width + j];
            }
            c[cell] = sum;
        }
    }

    private void measure() {
        Random random = new Random(4);
        double[][] left = MatMulRows.randomMatrix(n, inner, random);
        double[][] right = MatMulRows.randomMatrix(inner, width, random);
        Peer peer = new Peer(this);
        peer.time(() -> {
            Rows.pack(left, a);
            Rows.pack(right, b);
            put(a).put(b);
            peer.launch(c.length, 1, () -> get(c));
            product = new double[n][width];
            Rows.unpack(c, product);
        });

        double[][] expected = MatMulRows.multiply(left, right);
        Check.exact("product", expected);
        Reference.compare(expected, product, Reference.DOUBLE_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiMatMulRows().measure();
    }
}
