import com.aparapi.Kernel;
import java.util.Random;

final class AparapiSaxpy extends Kernel {
    private static final float A = 2.7f;

    private final int n = Check.size(1003, 36_000_000, 72_000_000);
    private final float[] x = new float[n];
    private final float[] y = new float[n];

    @Override
    public void run() {
        int i = getGlobalId();
        if (i < n) {
            y[i] += A * x[i];
        }
    }

    private void measure() {
        Random random = new Random(1);
        float[] initial = new float[n];
        for (int i = 0; i < n; i++) {
            x[i] = random.nextFloat() - 0.5f;
            initial[i] = random.nextFloat();
        }
        Peer peer = new Peer(this);
        peer.time(() -> System.arraycopy(initial, 0, y, 0, n), () -> {
            put(x).put(y);
            peer.launch(n, 1, () -> get(y));
        });

        float[] expected = initial.clone();
        Saxpy.saxpy(A, x, expected);
        Check.exact("y", expected);
        Reference.compare(expected, y, Reference.FLOAT_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiSaxpy().measure();
    }
}
