import com.aparapi.Kernel;
import java.util.Random;

/** Without the workload's transposition, which serves a CPU's cache: neighbouring threads read neighbouring cells. */
final class AparapiMatMulFlat extends Kernel {
    private final int n = Check.size(21, 350, 1100);
    private final Random random = new Random(3);
    private final float[] a = MatMulFlat.randomMatrix(n, random);
    private final float[] b = MatMulFlat.randomMatrix(n, random);
    private final float[] c = new float[n * n];

    @Override
    public void run() {
        int cell = getGlobalId();
        if (cell < n * n) {
            int row = cell / n;
            int col = cell % n;
            float sum = 0;
            for (int k = 0; k < n; k++) {
                sum += a[row * n + k] * b[k * n + col];
            }
            c[cell] = sum;
        }
    }

    private void measure() {
        Peer peer = new Peer(this);
        peer.time(() -> {
            put(a).put(b);
            peer.launch(c.length, 1, () -> get(c));
        });

        float[] expected = new float[c.length];
        MatMulFlat.multiply(a, b, expected, n);
        Check.exact("product", expected);
        Reference.compare(expected, c, Reference.FLOAT_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiMatMulFlat().measure();
    }
}
