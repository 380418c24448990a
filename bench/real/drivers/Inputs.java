import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** Seeded inputs for the drivers. Every JVM makes the same ones. */
final class Inputs {
    private Inputs() {}

    /** Values from -1 to 1. */
    static double[] vector(int length, long seed) {
        Random random = new Random(seed);
        double[] values = new double[length];
        Arrays.setAll(values, i -> 2 * random.nextDouble() - 1);
        return values;
    }

    static double[][] matrix(int rows, int columns, long seed) {
        Random random = new Random(seed);
        double[][] values = new double[rows][];
        Arrays.setAll(values, i -> vector(columns, random.nextLong()));
        return values;
    }

    /** Points in overlapping clusters. Point i belongs to cluster i % clusters. */
    static double[][] clusters(int points, int dimensions, int clusters, long seed) {
        double[][] centres = matrix(clusters, dimensions, 0);
        double[][] values = matrix(points, dimensions, seed);
        for (int i = 0; i < points; i++) {
            for (int j = 0; j < dimensions; j++) {
                values[i][j] += centres[i % clusters][j];
            }
        }
        return values;
    }

    /** The cluster of each point of {@link #clusters}. */
    static int[] labels(int points, int clusters) {
        return IntStream.range(0, points).map(i -> i % clusters).toArray();
    }

    /** A square picture of gradients, edges and noise, in whole numbers from 0 to 255. */
    static float[] grey(int side, long seed) {
        Random random = new Random(seed);
        float[] pixels = new float[side * side];
        for (int i = 0; i < pixels.length; i++) {
            int x = i % side;
            int y = i / side;
            pixels[i] = 64 * (x + y) / side + (x / 37 + y / 53) % 2 * 64 + random.nextInt(64);
        }
        return pixels;
    }

    /** Three pictures of {@link #grey} as the channels of opaque pixels. */
    static int[] argb(int side) {
        float[] red = grey(side, 1);
        float[] green = grey(side, 2);
        float[] blue = grey(side, 3);
        int[] pixels = new int[side * side];
        Arrays.setAll(pixels, i -> 0xFF000000 | (int) red[i] << 16 | (int) green[i] << 8 | (int) blue[i]);
        return pixels;
    }

    /** Words of 6 to 24 letters, of which the early ones of the alphabet are the commoner. */
    static String[] words(int count, long seed) {
        Random random = new Random(seed);
        String[] words = new String[count];
        for (int i = 0; i < count; i++) {
            char[] letters = new char[6 + random.nextInt(19)];
            for (int j = 0; j < letters.length; j++) {
                letters[j] = (char) ('a' + Math.min(random.nextInt(26), random.nextInt(26)));
            }
            words[i] = new String(letters);
        }
        return words;
    }
}
