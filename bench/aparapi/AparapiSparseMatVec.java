import com.aparapi.Kernel;
import java.util.Arrays;
import java.util.Random;

final class AparapiSparseMatVec extends Kernel {
    private final int n = Check.size(211, 600_000, 2_500_000);
    private final Random random = new Random(13);
    private final SparseMatVec.CsrMatrix matrix = SparseMatVec.banded(n, random);
    private final int[] rowStart = matrix.rowStart();
    private final int[] columns = matrix.columns();
    private final double[] values = matrix.values();
    private final double[] x = new double[n];
    private final double[] y = new double[n];

    @Override
    public void run() {
        int row = getGlobalId();
        if (row < n) {
            double sum = 0;
            for (int p = rowStart[row]; p < rowStart[row + 1]; p++) {
                sum += values[p] * x[columns[p]];
            }
            y[row] = sum;
        }
    }

    private void measure() {
        Arrays.setAll(x, i -> random.nextDouble());
        Peer peer = new Peer(this);
        peer.time(() -> {
            put(rowStart).put(columns).put(values).put(x);
            peer.launch(n, 1, () -> get(y));
        });

        double[] expected = new double[n];
        matrix.times(x, expected);
        Check.exact("y", expected);
        Reference.compare(expected, y, Reference.DOUBLE_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiSparseMatVec().measure();
    }
}
