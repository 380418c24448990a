import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Flies over the Mandelbrot set's Seahorse Valley, and saves the last frame. Usage: Fractal [FILE.png [FRAMES]] */
public final class Fractal {
    private static final int WIDTH = 960;
    private static final int HEIGHT = 540;
    private static final int MAX_STEPS = 1000;
    private static final double CENTRE_RE = -0.743643887;
    private static final double CENTRE_IM = 0.131825904;
    private static final double FIRST_SPAN = 0.016;
    private static final double ZOOM_PER_FRAME = 0.97;
    /** Far beyond the usual 2, which makes the fractional step count smooth. */
    private static final double ESCAPE_RADIUS = 256;
    private static final double LN_2 = Math.log(2);

    private Fractal() {
    }

    /** Fills in each pixel's colour, and the steps that its point took to escape. */
    static void render(int[] pixels, int[] steps, double span) {
        double scale = span / WIDTH;
        IntStream.range(0, WIDTH * HEIGHT).parallel().forEach(i -> {
            double re = CENTRE_RE + (i % WIDTH - WIDTH / 2) * scale;
            double im = CENTRE_IM - (i / WIDTH - HEIGHT / 2) * scale;
            double x = 0;
            double y = 0;
            int n = 0;
            while (n < MAX_STEPS && x * x + y * y <= ESCAPE_RADIUS * ESCAPE_RADIUS) {
                double next = x * x - y * y + re;
                y = 2 * x * y + im;
                x = next;
                n++;
            }
            steps[i] = n;
            pixels[i] = n == MAX_STEPS ? 0 : colour(n + 1 - Math.log(Math.log(x * x + y * y)) / LN_2);
        });
    }

    /** Three waves out of phase run from deep blue through white to amber. */
    static int colour(double smoothSteps) {
        double phase = 3.2 * Math.log(smoothSteps) + 3.4;
        return channel(phase) << 16 | channel(phase + 0.55) << 8 | channel(phase + 1.1);
    }

    static int channel(double phase) {
        return (int) (127.5 + 127.5 * Math.cos(phase));
    }

    public static void main(String[] args) throws IOException {
        File picture = new File(args.length > 0 ? args[0] : "fractal.png");
        double[] frameMs = new double[args.length > 1 ? Integer.parseInt(args[1]) : 24];
        int[] pixels = new int[WIDTH * HEIGHT];
        int[] steps = new int[WIDTH * HEIGHT];
        // Over the step counts, since Java lets Math.log and Math.cos differ in the last place.
        int checksum = 0;
        double span = FIRST_SPAN;
        for (int frame = 0; frame < frameMs.length; frame++) {
            long start = System.nanoTime();
            render(pixels, steps, span);
            frameMs[frame] = (System.nanoTime() - start) / 1e6;
            checksum = 31 * checksum + Arrays.hashCode(steps);
            span *= ZOOM_PER_FRAME;
        }
        Arrays.sort(frameMs);
        System.out.printf(Locale.ROOT, "median frame: %.2f ms%n", frameMs[frameMs.length / 2]);
        System.out.printf("checksum: %08x%n", checksum);

        BufferedImage image = new BufferedImage(WIDTH, HEIGHT, BufferedImage.TYPE_INT_RGB);
        image.setRGB(0, 0, WIDTH, HEIGHT, pixels, 0, WIDTH);
        ImageIO.write(image, "png", picture);
    }
}
