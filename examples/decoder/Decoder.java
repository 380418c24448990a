import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Decodes tokens with a small transformer whose weights are a mapped file. It is plain Java, with no word of Bromo.
 * The weights are random, so the tokens mean nothing.
 *
 * <p>Arguments: the model's width (a multiple of 64), its layers, and how many tokens to decode.
 */
public final class Decoder {
    private static final int VOCABULARY = 8192;
    private static final int HEAD_WIDTH = 64;

    /** {@code attention} gives the query, the key and the value together, and {@code gated} a value and its gate. */
    private record Layer(FloatBuffer attention, FloatBuffer merge, FloatBuffer gated, FloatBuffer down) {}

    private final int width;
    private final FloatBuffer embeddings;
    private final Layer[] layers;
    /** By layer and position: a query, a key and a value in a row. */
    private final float[][][] history;
    private long mapped;

    private Decoder(FileChannel file, int width, int depth, int tokens) throws IOException {
        this.width = width;
        embeddings = mapNext(file, VOCABULARY, width);
        layers = new Layer[depth];
        for (int i = 0; i < depth; i++) {
            layers[i] = new Layer(mapNext(file, 3 * width, width), mapNext(file, width, width),
                    mapNext(file, 6 * width, width), mapNext(file, width, 3 * width));
        }
        history = new float[depth][tokens][];
    }

    private FloatBuffer mapNext(FileChannel file, int rows, int columns) throws IOException {
        long bytes = (long) Float.BYTES * rows * columns;
        mapped += bytes;
        return file.map(FileChannel.MapMode.READ_ONLY, mapped - bytes, bytes).order(ByteOrder.LITTLE_ENDIAN)
                .asFloatBuffer();
    }

    private static void writeModel(Path path, int width, int depth) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        ByteBuffer row = ByteBuffer.allocate(Float.BYTES * width).order(ByteOrder.LITTLE_ENDIAN);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
            for (long i = 0; i < VOCABULARY + 13L * width * depth; i++) {
                for (row.clear(); row.hasRemaining();) {
                    row.putFloat((float) (random.nextDouble(-2, 2) / Math.sqrt(width)));
                }
                for (row.flip(); row.hasRemaining();) {
                    file.write(row);
                }
            }
        }
    }

    /** Nearly all the time goes here. */
    private static float[] multiply(FloatBuffer matrix, float[] vector) {
        float[] product = new float[matrix.capacity() / vector.length];
        IntStream.range(0, product.length).parallel().forEach(row -> {
            float sum = 0;
            for (int k = 0; k < vector.length; k++) {
                sum += matrix.get(row * vector.length + k) * vector[k];
            }
            product[row] = sum;
        });
        return product;
    }

    private static float[] normalise(float[] vector) {
        float squares = 0;
        for (float value : vector) {
            squares += value * value;
        }
        float scale = (float) (1 / Math.sqrt(squares / vector.length + 1e-5));
        float[] normal = new float[vector.length];
        for (int i = 0; i < vector.length; i++) {
            normal[i] = scale * vector[i];
        }
        return normal;
    }

    private static void addTo(float[] total, float[] change) {
        for (int i = 0; i < total.length; i++) {
            total[i] += change[i];
        }
    }

    private float[] attend(float[][] past, int position) {
        float[] mixed = new float[width];
        for (int head = 0; head < width; head += HEAD_WIDTH) {
            float total = 0;
            for (int time = 0; time <= position; time++) {
                float score = 0;
                for (int i = head; i < head + HEAD_WIDTH; i++) {
                    score += past[position][i] * past[time][width + i];
                }
                float weight = (float) Math.exp(score / Math.sqrt(HEAD_WIDTH));
                total += weight;
                for (int i = head; i < head + HEAD_WIDTH; i++) {
                    mixed[i] += weight * past[time][2 * width + i];
                }
            }
            for (int i = head; i < head + HEAD_WIDTH; i++) {
                mixed[i] /= total;
            }
        }
        return mixed;
    }

    private int next(int token, int position) {
        float[] state = new float[width];
        embeddings.get(token * width, state);
        for (int i = 0; i < layers.length; i++) {
            history[i][position] = multiply(layers[i].attention(), normalise(state));
            addTo(state, multiply(layers[i].merge(), attend(history[i], position)));
            float[] pairs = multiply(layers[i].gated(), normalise(state));
            float[] hidden = new float[pairs.length / 2];
            for (int k = 0; k < hidden.length; k++) {
                hidden[k] = pairs[2 * k] * Math.max(pairs[2 * k + 1], 0);
            }
            addTo(state, multiply(layers[i].down(), hidden));
        }
        float[] scores = multiply(embeddings, normalise(state));
        int best = 0;
        for (int candidate = 1; candidate < scores.length; candidate++) {
            best = scores[candidate] > scores[best] ? candidate : best;
        }
        return best;
    }

    public static void main(String[] args) throws IOException {
        int[] sizes = {2048, 4, 64};
        for (int i = 0; i < args.length; i++) {
            sizes[i] = Integer.parseInt(args[i]);
        }
        int[] tokens = new int[sizes[2] + 1];
        double[] seconds = new double[sizes[2]];
        Path path = Files.createTempFile("model", ".bin");
        try {
            writeModel(path, sizes[0], sizes[1]);
            try (FileChannel file = FileChannel.open(path)) {
                Decoder decoder = new Decoder(file, sizes[0], sizes[1], sizes[2]);
                for (int position = 0; position < seconds.length; position++) {
                    long start = System.nanoTime();
                    tokens[position + 1] = decoder.next(tokens[position], position);
                    seconds[position] = (System.nanoTime() - start) / 1e9;
                }
            }
        } finally {
            Files.delete(path);
        }
        System.out.println("tokens: " + Arrays.toString(tokens));
        System.out.printf("%.1f tokens a second in all, and %.1f over the later half%n",
                1 / Arrays.stream(seconds).average().orElseThrow(),
                1 / Arrays.stream(seconds).skip(seconds.length / 2).average().orElseThrow());
    }
}
