import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Loops whose launches repeat, but reach other data each time. What they print must be what the plain JVM prints. */
public class StaleState {
    static final int STEPS = 8, ROWS = 60, COLUMNS = 5;
    static long[][][] cube;
    static long[][] current;
    static int shift;

    /** Arrays stay on a device only in a loop's later invocations. */
    static void play(String name, Consumer<long[][][]> loop) {
        cube = new long[STEPS + 1][ROWS][COLUMNS];
        long next = 1;
        for (long[][] layer : cube) for (long[] row : layer) for (int c = 0; c < COLUMNS; c++) row[c] = next *= 0x9E3779B1L;
        for (int round = 0; round < 5; round++) {
            loop.accept(cube);
            Check.exact(name, cube);
        }
    }

    static void blend(int to, int from, int cell) {
        long sum = 0;
        for (int r = 0; r <= cell / COLUMNS; r++) sum = sum * 31 + cube[from][r][cell % COLUMNS];
        cube[to][cell / COLUMNS][cell % COLUMNS] += sum;
    }

    public static void layersBackwards() {
        play("backwards", unused -> {
            for (int t = STEPS - 1; t >= 0; t--) {
                int now = t;
                IntStream.range(0, ROWS * COLUMNS).parallel().forEach(cell -> blend(now, now + 1, cell));
            }
        });
    }

    public static void layersPickedByAStaticField() {
        play("static", layers -> {
            for (shift = 0; shift < STEPS; shift++) {
                current = layers[shift * 3 % STEPS];
                IntStream.range(0, ROWS).parallel().forEach(r -> layers[STEPS][r][shift % COLUMNS] += 3 * current[r][0]++);
            }
        });
    }

    public static void aWindowThatMovesAndGrows() {
        play("window", layers -> {
            long[][] rows = layers[0];
            for (int t = 1; t <= STEPS; t++) {
                int first = t * 3;
                IntStream.range(0, t * 4).parallel().forEach(r -> rows[first + r][1] += 7 * rows[first + r][0]++);
            }
        });
    }

    public static void rowsPickedByATableThatAKernelWrites() {
        play("table", layers -> {
            int[] picks = new int[ROWS];
            for (int t = 0; t < STEPS; t++) {
                IntStream.range(0, ROWS).parallel().forEach(r -> picks[r] = (picks[r] + r) % STEPS);
                IntStream.range(0, ROWS).parallel().forEach(r -> layers[STEPS][r][0] += layers[picks[r]][r][1]++);
            }
        });
    }

    public static void rowsThatTheHostReplacesAndAliases() {
        play("replaced", layers -> {
            for (int t = 0; t < STEPS; t++) {
                IntStream.range(0, ROWS).parallel().forEach(r -> layers[0][r][0] += 5 * layers[1][r][1]);
                layers[1][t] = t % 2 == 0 ? layers[0][t] : Arrays.copyOf(layers[2][t], COLUMNS + t);
                if (t == STEPS / 2) System.gc();
            }
        });
    }

    static final class Cursor {
        long[][] from, to;
    }

    public static void layersThatAnObjectPointsTo() {
        play("cursor", layers -> {
            Cursor cursor = new Cursor();
            for (int t = 0; t < STEPS; t++) {
                cursor.from = layers[t];
                cursor.to = layers[t + 1];
                IntStream.range(0, ROWS).parallel().forEach(r -> cursor.to[r][2] ^= 9 * cursor.from[ROWS - 1 - r][2]);
            }
        });
    }

    public static void aLayerThatOnlyTheLastStepReaches() {
        play("rare", layers -> {
            for (int t = 0; t < STEPS; t++) {
                boolean last = t == STEPS - 1;
                IntStream.range(0, ROWS).parallel().forEach(r -> layers[0][r][3] += last ? layers[STEPS][r][4]++ : r);
            }
        });
    }

    static void offloaded(long[][][] layers, int t) {
        for (int r = 0; r < ROWS; r++) {
            for (int c = 0; c < COLUMNS; c++) layers[t][r][c] += 11 * layers[t + 1][r][c];
        }
    }

    public static void layersOfAnOffloadedMethod() {
        play("method", layers -> {
            for (int t = STEPS - 1; t >= 0; t--) offloaded(layers, t);
        });
    }
}
