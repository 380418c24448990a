import com.aparapi.Kernel;
import java.util.Arrays;
import java.util.Random;

/** One thread per pixel, where the workload has one index per row. */
final class AparapiConvolveArgb extends Kernel {
    private final int width = Check.size(27, 480, 3200);
    private final int height = Check.size(19, 360, 1800);
    private final int radius = Check.size(2, 3, 3);
    private final int span = 2 * radius + 1;
    private final float[] weights = new float[span * span];
    private final int[] source = new int[width * height];
    private final int[] target = new int[width * height];

    @Override
    public void run() {
        int i = getGlobalId();
        if (i < width * height) {
            int x = i % width;
            int y = i / width;
            float red = 0;
            float green = 0;
            float blue = 0;
            for (int dy = -radius; dy <= radius; dy++) {
                int line = limit(y + dy, height - 1) * width;
                for (int dx = -radius; dx <= radius; dx++) {
                    int pixel = source[line + limit(x + dx, width - 1)];
                    float weight = weights[(dy + radius) * span + dx + radius];
                    red += weight * (pixel >> 16 & 0xFF);
                    green += weight * (pixel >> 8 & 0xFF);
                    blue += weight * (pixel & 0xFF);
                }
            }
            target[i] = source[i] & 0xFF000000 | channel(red) << 16 | channel(green) << 8 | channel(blue);
        }
    }

    int limit(int value, int high) {
        return max(0, min(high, value));
    }

    int channel(float value) {
        return limit((int) (value + 0.5f), 255);
    }

    /** Packed, an error in blue would weigh nothing beside alpha. */
    private static int[][] channels(int[] pixels) {
        int[][] channels = new int[Integer.BYTES][];
        Arrays.setAll(channels, c -> Arrays.stream(pixels).map(pixel -> pixel >> Byte.SIZE * c & 0xFF).toArray());
        return channels;
    }

    private void measure() {
        float[][] disc = ConvolveArgb.disc(radius);
        for (int row = 0; row < span; row++) {
            System.arraycopy(disc[row], 0, weights, row * span, span);
        }
        Random random = new Random(9);
        Arrays.setAll(source, i -> random.nextInt());
        Peer peer = new Peer(this);
        peer.time(() -> {
            put(source).put(weights);
            peer.launch(target.length, 1, () -> get(target));
        });

        int[] expected = new int[target.length];
        ConvolveArgb.convolve(source, expected, width, height, disc);
        Check.exact("image", expected);
        Reference.compare(channels(expected), channels(target), Reference.FLOAT_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiConvolveArgb().measure();
    }
}
