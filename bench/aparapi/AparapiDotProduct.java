import com.aparapi.Kernel;
import java.util.Arrays;
import java.util.Random;

/** Aparapi has no reductions: each thread sums a strided share, and Java adds the shares. */
final class AparapiDotProduct extends Kernel {
    private static final int THREADS = 1 << 16;

    private final int n = Check.size(2001, 10_000_000, 40_000_000);
    private final Random random = new Random(2);
    private final DotProduct.DenseVector left = new DotProduct.DenseVector(n, random);
    private final DotProduct.DenseVector right = new DotProduct.DenseVector(n, random);
    private final double[] a = Reference.field(left, "values", double[].class);
    private final double[] b = Reference.field(right, "values", double[].class);
    private final double[] shares = new double[THREADS];

    @Override
    public void run() {
        double sum = 0;
        for (int i = getGlobalId(); i < n; i += getGlobalSize()) {
            sum += a[i] * b[i];
        }
        shares[getGlobalId()] = sum;
    }

    private void measure() {
        double[] result = new double[1];
        Peer peer = new Peer(this);
        peer.time(() -> {
            put(a).put(b);
            peer.launch(THREADS, 1, () -> get(shares));
            result[0] = Arrays.stream(shares).sum();
        });

        double[] expected = {left.dot(right)};
        Check.close("dot", 1e-12, expected);
        Reference.compare(expected, result, Reference.DOUBLE_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiDotProduct().measure();
    }
}
