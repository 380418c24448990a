// One square filter over an image with a border. Every spelling adds a pixel's taps row by row, from the top left.
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

public class Convolutions {
    static final int THREADS = Spellings.THREADS;

    static final class Plane {
        private final int width, height;
        private final float[] samples;

        Plane(int width, float[] samples) {
            this.width = width;
            this.height = samples.length / width;
            this.samples = samples;
        }

        float get(int x, int y) {
            return samples[y * width + x];
        }

        void set(int x, int y, float value) {
            samples[y * width + x] = value;
        }
    }

    static float[] pixel(float[] in, float[] taps, float[] out, int width, int size) {
        int stride = width + size - 1;
        IntStream.range(0, out.length).parallel().forEach(p -> {
            int y = p / width, x = p % width;
            float sum = 0;
            for (int v = 0; v < size; v++)
                for (int u = 0; u < size; u++) sum += in[(y + v) * stride + x + u] * taps[v * size + u];
            out[p] = sum;
        });
        return out;
    }

    static float[] pixelShiftsOneLoop(float[] in, float[] taps, float[] out, int shift, int size) {
        int mask = (1 << shift) - 1, stride = mask + size;
        IntStream.range(0, out.length).parallel().forEach(p -> {
            float sum = 0;
            for (int t = 0; t < taps.length; t++) sum += in[((p >> shift) + t / size) * stride + (p & mask) + t % size] * taps[t];
            out[p] = sum;
        });
        return out;
    }

    static float[][] rowCentred(float[][] in, float[][] taps, float[][] out) {
        int radius = taps.length / 2;
        IntStream.range(radius, in.length - radius).parallel().forEach(y -> {
            for (int x = radius; x < in[y].length - radius; x++) {
                float sum = 0;
                for (int dy = -radius; dy <= radius; dy++)
                    for (int dx = -radius; dx <= radius; dx++) sum += in[y + dy][x + dx] * taps[dy + radius][dx + radius];
                out[y - radius][x - radius] = sum;
            }
        });
        return out;
    }

    static float[][] rowTapByTap(float[][] in, float[][] taps, float[][] out) {
        IntStream.range(0, out.length).parallel().forEach(y -> {
            float[] target = out[y];
            Arrays.fill(target, 0);
            for (int v = 0; v < taps.length; v++) {
                float[] source = in[y + v];
                for (int u = 0; u < taps[v].length; u++) {
                    float weight = taps[v][u];
                    if (weight == 0) continue;
                    for (int x = 0; x < target.length; x++) target[x] += source[x + u] * weight;
                }
            }
        });
        return out;
    }

    static float[] rowCursors(float[] in, float[] taps, float[] out, int width, int size) {
        int stride = width + size - 1;
        IntStream.range(0, out.length / width).parallel().forEach(y -> {
            int corner = y * stride;
            for (int to = y * width, end = to + width; to != end; to++) {
                int from = corner++, tap = 0;
                float sum = 0;
                do {
                    for (int left = size; left > 0; left--) sum += in[from++] * taps[tap++];
                    from += stride - size;
                } while (tap < taps.length);
                out[to] = sum;
            }
        });
        return out;
    }

    static float[] flippedAccessors(Plane in, Plane flipped, Plane out) {
        int last = flipped.width - 1;
        IntStream.range(0, out.height).parallel().forEach(y -> {
            for (int x = 0; x < out.width; x++) {
                float sum = 0;
                for (int v = last; v >= 0; v--)
                    for (int u = last; u >= 0; u--) sum += in.get(x + last - u, y + last - v) * flipped.get(u, v);
                out.set(x, y, sum);
            }
        });
        return out.samples;
    }

    static float at(float[] in, float[] taps, int stride, int size, int x, int y) {
        float sum = 0;
        for (int v = 0; v < size; v++)
            for (int u = 0; u < size; u++) sum += in[(y + v) * stride + x + u] * taps[v * size + u];
        return sum;
    }

    static float[] column(float[] in, float[] taps, float[] out, int width, int size) {
        int height = out.length / width;
        IntStream.range(0, width).parallel().forEach(x -> {
            for (int y = 0; y < height; y++) out[y * width + x] = at(in, taps, width + size - 1, size, x, y);
        });
        return out;
    }

    static float[] tile(float[] in, float[] taps, float[] out, int width, int size, int side) {
        int height = out.length / width, across = (width + side - 1) / side, down = (height + side - 1) / side;
        IntStream.range(0, across * down).parallel().forEach(tile -> {
            int top = tile / across * side, left = tile % across * side;
            int bottom = Math.min(top + side, height), right = Math.min(left + side, width);
            for (int y = top; y < bottom; y++)
                for (int x = left; x < right; x++) out[y * width + x] = at(in, taps, width + size - 1, size, x, y);
        });
        return out;
    }

    static float[][] shareInPlace(float[][] in, float[][] taps, float[][] out) {
        int share = out.length / THREADS;
        IntStream.range(0, THREADS).parallel().forEach(t -> {
            int end = t == THREADS - 1 ? out.length : (t + 1) * share;
            for (int y = t * share; y < end; y++)
                for (int x = 0; x < out[y].length; x++) {
                    out[y][x] = 0;
                    for (int v = 0; v < taps.length; v++)
                        for (int u = 0; u < taps.length; u++) out[y][x] += in[y + v][x + u] * taps[v][u];
                }
        });
        return out;
    }

    static float[] noise(int length, long seed) {
        Random random = new Random(seed);
        float[] values = new float[length];
        for (int i = 0; i < length; i++) values[i] = random.nextFloat();
        return values;
    }

    public static void main(String[] args) {
        int shift = Check.size(6, 9, 11), width = 1 << shift, height = Check.size(37, 500, 1100), size = Check.size(3, 7, 9);
        int stride = width + size - 1;
        float[] in = noise(stride * (height + size - 1), 1), taps = noise(size * size, 2), out = new float[width * height];
        float[] flipped = new float[taps.length];
        for (int t = 0; t < taps.length; t++) flipped[t] = taps[taps.length - 1 - t];
        float[][] inRows = Spellings.rows(in, stride), tapRows = Spellings.rows(taps, size), outRows = new float[height][width];
        new Spellings()
                .add("pixel", () -> pixel(in, taps, out, width, size))
                .add("pixelShiftsOneLoop", () -> pixelShiftsOneLoop(in, taps, out, shift, size))
                .add("rowCentred", () -> rowCentred(inRows, tapRows, outRows))
                .add("rowTapByTap", () -> rowTapByTap(inRows, tapRows, outRows))
                .add("rowCursors", () -> rowCursors(in, taps, out, width, size))
                .add("flippedAccessors", () -> flippedAccessors(new Plane(stride, in), new Plane(size, flipped), new Plane(width, out)))
                .add("column", () -> column(in, taps, out, width, size))
                .add("tile", () -> tile(in, taps, out, width, size, 48))
                .add("shareInPlace", () -> shareInPlace(inRows, tapRows, outRows))
                .run();
    }
}
