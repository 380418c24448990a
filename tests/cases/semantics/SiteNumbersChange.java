// Loops that are independent, or strips that abut, only for some of the numbers that one site is launched with.
// offload: required
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

public class SiteNumbersChange {
    enum Mode { PLAIN, NEGATED }

    static int[] ramp(int length) {
        return IntStream.range(0, length).map(i -> i * 31 % 1009).toArray();
    }

    /** Each row is smeared along itself unless the shift is zero or takes the reads out of the written half. */
    static int[] shifted(int rows, int width, int shift) {
        int[] cells = ramp(rows * 2 * width);
        IntStream.range(0, rows).parallel().forEach(y -> {
            for (int x = width; x < 2 * width; x++) {
                cells[y * 2 * width + x] = 3 * cells[y * 2 * width + x - shift] + 1;
            }
        });
        return cells;
    }

    /** Bands of `size` rows that start every `step` rows. */
    static int[] bands(int count, int step, int size, int width) {
        int[] in = ramp(64 * width), out = new int[count * step * width];
        IntStream.range(0, count).map(band -> band * step).parallel().forEach(top -> {
            for (int y = top; y < top + size && y < count * step; y++) {
                for (int x = 0; x < width; x++) {
                    for (int k = 0; k < 64; k++) {
                        out[y * width + x] += (y + k) * in[k * width + x];
                    }
                }
            }
        });
        return out;
    }

    static int[] tiles(int count, int across, int side, int width, int height) {
        int[] out = new int[width * height];
        IntStream.range(0, count).parallel().forEach(tile -> {
            int top = tile / across * side, left = tile % across * side;
            for (int y = top; y < Math.min(top + side, height); y++) {
                for (int x = left; x < Math.min(left + side, width); x++) {
                    out[y * width + x] += x ^ y;
                }
            }
        });
        return out;
    }

    static long[] longCells(long from, long width) {
        return LongStream.range(from, from + 5000).parallel().map(cell -> cell / width * 1000 + cell % width).toArray();
    }

    static int[] joinedBits(int count, int shift) {
        return IntStream.range(0, count).parallel().map(low -> 5 << shift | low).toArray();
    }

    static int apply(Mode mode, int cell) {
        return switch (mode) {
            case PLAIN -> cell + 1;
            case NEGATED -> -cell;
        };
    }

    static int[] modes(Mode mode, int width) {
        int[] cells = ramp(40 * width);
        IntStream.range(0, 40).parallel().forEach(y -> {
            for (int x = y * width; x < (y + 1) * width; x++) {
                cells[x] = apply(mode, cells[x]);
            }
        });
        return cells;
    }

    public static void main(String[] args) {
        for (int shift : new int[] {0, 100, 1, 99, 100, 7}) {
            Check.exact("shift" + shift, shifted(30, 100, shift));
        }
        for (int size : new int[] {12, 7, 12, 0}) {
            Check.exact("bands" + size, bands(9, 12, size, 70));
        }
        for (int count : new int[] {20, 18, 15, 20}) {
            Check.exact("tiles" + count, tiles(count, 5, 16, 75, 60));
        }
        for (long[] grid : new long[][] {{0, 50}, {0, 3}, {-77, 50}, {0, (1L << 32) + 50}, {1L << 40, 50}, {0, -50}}) {
            Check.exact("cells" + Arrays.toString(grid).replace(" ", ""), longCells(grid[0], grid[1]));
        }
        for (int[] bits : new int[][] {{256, 8}, {2000, 8}, {256, 6}}) {
            Check.exact("bits" + bits[0] + "," + bits[1], joinedBits(bits[0], bits[1]));
        }
        Check.exact("first", apply(Mode.PLAIN, 1)); // initialises the switch's table
        for (Mode mode : new Mode[] {Mode.PLAIN, Mode.NEGATED, Mode.PLAIN}) {
            Check.exact("mode" + mode, modes(mode, 90));
        }
    }
}
