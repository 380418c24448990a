import com.aparapi.Kernel;
import java.util.Arrays;

final class AparapiMandelbrot extends Kernel {
    /** Contraction changes the counts of a few pixels on the set's edge by a lot. */
    private static final double TOLERANCE = 1e-3;

    private final int side = Check.size(24, 512, 2048);
    private final int limit = Check.size(32, 256, 512);
    private final int[] image = new int[side * side];

    @Override
    public void run() {
        int i = getGlobalId();
        if (i < side * side) {
            image[i] = escape(3.0 * (i % side) / side - 2.0, 3.0 * (i / side) / side - 1.5);
        }
    }

    int escape(double re, double im) {
        double x = 0;
        double y = 0;
        int steps = 0;
        while (steps < limit && x * x + y * y <= 4.0) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
            steps++;
        }
        return steps;
    }

    private void measure() {
        Peer peer = new Peer(this);
        peer.time(() -> peer.launch(image.length, 1, () -> get(image)));

        int[] expected = new int[image.length];
        Arrays.parallelSetAll(expected,
                i -> Mandelbrot.escape(3.0 * (i % side) / side - 2.0, 3.0 * (i / side) / side - 1.5, limit));
        Check.exact("image", expected);
        Reference.compare(expected, image, TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiMandelbrot().measure();
    }
}
