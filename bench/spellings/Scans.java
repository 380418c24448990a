// An exponential moving average down each column of a table whose rows are time steps. Memory bounds it, so what
// matters is the order in which a spelling visits the cells.
import java.util.Random;
import java.util.stream.IntStream;

public class Scans {
    static final int THREADS = Spellings.THREADS;
    static final double RATE = 0.0625;

    record Table(int steps, int series, double[] cells) {
        double get(int step, int column) {
            return cells[index(step, column)];
        }

        void set(int step, int column, double value) {
            cells[index(step, column)] = value;
        }

        private int index(int step, int column) {
            if (step < 0 || step >= steps || column < 0 || column >= series) {
                throw new IndexOutOfBoundsException("no cell " + step + ", " + column);
            }
            return step * series + column;
        }
    }

    static double blend(double average, double sample) {
        return average + RATE * (sample - average);
    }

    static double[] column(double[] in, double[] out, int steps, int series) {
        IntStream.range(0, series).parallel().forEach(c -> {
            double average = 0;
            for (int t = 0; t < steps; t++) {
                average = blend(average, in[t * series + c]);
                out[t * series + c] = average;
            }
        });
        return out;
    }

    static double[] columnStrided(double[] in, double[] out, int series) {
        IntStream.range(0, series).parallel().forEach(c -> {
            double average = 0;
            for (int cell = c; cell < in.length; cell += series) out[cell] = average = blend(average, in[cell]);
        });
        return out;
    }

    static double[] columnShifts(double[] in, double[] out, int steps, int shift) {
        IntStream.range(0, 1 << shift).parallel().forEach(c -> {
            double average = 0;
            for (long t = 0; t != steps; t++) {
                int cell = (int) (t << shift | c);
                out[cell] = average = blend(average, in[cell]);
            }
        });
        return out;
    }

    static double[][] columnInPlace(double[][] in, double[][] out) {
        IntStream.range(0, in[0].length).parallel().forEach(c -> {
            out[0][c] = blend(0, in[0][c]);
            for (int t = 1; t <= in.length - 1; t++) out[t][c] = blend(out[t - 1][c], in[t][c]);
        });
        return out;
    }

    static double[] columnAccessors(Table in, Table out) {
        IntStream.range(0, in.series()).parallel().forEach(c -> {
            for (int t = 0; t < in.steps(); t++) out.set(t, c, blend(t == 0 ? 0 : out.get(t - 1, c), in.get(t, c)));
        });
        return out.cells();
    }

    static double[] stripWithState(double[] in, double[] out, int steps, int series, int strip) {
        IntStream.range(0, (series + strip - 1) / strip).parallel().forEach(s -> {
            int first = s * strip, count = Math.min(strip, series - first);
            double[] averages = new double[count];
            for (int t = 0; t < steps; t++)
                for (int c = 0; c < count; c++) {
                    averages[c] = blend(averages[c], in[t * series + first + c]);
                    out[t * series + first + c] = averages[c];
                }
        });
        return out;
    }

    static double[][] shareRowByRow(double[][] in, double[][] out) {
        int series = in[0].length, share = (series + THREADS - 1) / THREADS;
        double[] zeros = new double[series];
        IntStream.range(0, THREADS).parallel().forEach(thread -> {
            int from = thread * share, to = Math.min(series, from + share);
            double[] previous = zeros;
            for (int t = 0; t < in.length; t++) {
                for (int c = from; c < to; c++) out[t][c] = blend(previous[c], in[t][c]);
                previous = out[t];
            }
        });
        return out;
    }

    static double[][] streamPerStep(double[][] in, double[][] out) {
        double[] zeros = new double[in[0].length];
        for (int t = 0; t < in.length; t++) {
            double[] previous = t == 0 ? zeros : out[t - 1], samples = in[t], next = out[t];
            IntStream.range(0, next.length).parallel().forEach(c -> next[c] = blend(previous[c], samples[c]));
        }
        return out;
    }

    public static void main(String[] args) {
        int steps = Check.size(19, 200, 500), shift = Check.size(6, 11, 13), series = 1 << shift;
        double[] in = new Random(1).doubles(steps * series).toArray(), out = new double[in.length];
        double[][] inRows = Spellings.rows(in, series), outRows = new double[steps][series];
        new Spellings()
                .add("column", () -> column(in, out, steps, series))
                .add("columnStrided", () -> columnStrided(in, out, series))
                .add("columnShifts", () -> columnShifts(in, out, steps, shift))
                .add("columnInPlace", () -> columnInPlace(inRows, outRows))
                .add("columnAccessors", () -> columnAccessors(new Table(steps, series, in), new Table(steps, series, out)))
                .add("stripWithState", () -> stripWithState(in, out, steps, series, 48))
                .add("shareRowByRow", () -> shareRowByRow(inRows, outRows))
                .add("streamPerStep", () -> streamPerStep(inRows, outRows))
                .run();
    }
}
