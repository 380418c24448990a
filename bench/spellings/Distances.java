// The Euclidean distance between every two points. Every spelling adds a pair's squares in the same order.
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

public class Distances {
    static final int THREADS = Spellings.THREADS;

    record Point(int id, double[] coordinates) {
        double distanceTo(Point other) {
            return distance(coordinates, other.coordinates);
        }
    }

    static double distance(double[] p, double[] q) {
        double sum = 0;
        for (int k = 0; k < p.length; k++) {
            double difference = p[k] - q[k];
            sum += difference * difference;
        }
        return Math.sqrt(sum);
    }

    static double[] pairSetAll(double[][] points, double[] out) {
        int n = points.length;
        Arrays.parallelSetAll(out, pair -> distance(points[pair / n], points[pair % n]));
        return out;
    }

    static double[] pairLongIndices(double[] points, double[] out, long n, long dimensions) {
        LongStream.range(0, n * n).parallel().forEach(pair -> {
            long i = pair / n, j = pair - i * n;
            double sum = 0;
            for (long k = 0; k < dimensions; k++) {
                double difference = points[(int) (i * dimensions + k)] - points[(int) (j * dimensions + k)];
                sum += difference * difference;
            }
            out[(int) pair] = Math.sqrt(sum);
        });
        return out;
    }

    static double[][] row(double[][] points, double[][] out) {
        IntStream.range(0, points.length).parallel().forEach(i -> {
            for (int j = 0; j < points.length; j++) out[i][j] = distance(points[i], points[j]);
        });
        return out;
    }

    static double[][] rowObjects(List<Point> points, double[][] out) {
        points.parallelStream().forEach(p -> {
            for (Point q : points) out[p.id()][q.id()] = p.distanceTo(q);
        });
        return out;
    }

    static double[] rowCursorsBackwards(double[] points, double[] out, int n, int dimensions) {
        IntStream.rangeClosed(1, n).parallel().forEach(i -> {
            int to = i * n;
            for (int j = n; j-- > 0;) {
                int p = (i - 1) * dimensions, q = j * dimensions;
                double sum = 0;
                do {
                    double difference = points[p++] - points[q++];
                    sum += difference * difference;
                } while (p != i * dimensions);
                out[--to] = Math.sqrt(sum);
            }
        });
        return out;
    }

    static double[][] rowInPlace(double[][] axes, double[][] out) {
        int n = out.length;
        IntStream.range(0, n).parallel().forEach(i -> {
            double[] sums = out[i];
            Arrays.fill(sums, 0);
            for (double[] axis : axes)
                for (int j = 0; j < n; j++) sums[j] += (axis[i] - axis[j]) * (axis[i] - axis[j]);
            for (int j = 0; j < n; j++) sums[j] = Math.sqrt(sums[j]);
        });
        return out;
    }

    // Half the arithmetic of the others.
    static double[][] triangleMirrored(double[][] points, double[][] out) {
        IntStream.range(0, points.length).parallel().forEach(i -> {
            for (int j = 0; j <= i; j++) out[i][j] = out[j][i] = distance(points[i], points[j]);
        });
        return out;
    }

    static double[] blocked(double[] points, double[] out, int n, int dimensions, int block) {
        IntStream.range(0, (n - 1) / block + 1).map(band -> band * block).parallel().forEach(i0 -> {
            for (int j0 = 0; j0 < n; j0 += block)
                for (int i = i0; i < i0 + block && i < n; i++)
                    for (int j = j0; j < j0 + block && j < n; j++) {
                        double sum = 0;
                        for (int k = 0; k < dimensions; k++) {
                            double difference = points[i * dimensions + k] - points[j * dimensions + k];
                            sum += difference * difference;
                        }
                        out[i * n + j] = Math.sqrt(sum);
                    }
        });
        return out;
    }

    static double[][] shareRoundRobin(double[][] points, double[][] out) {
        IntStream.range(0, THREADS).parallel().forEach(t -> {
            for (int i = t; i < points.length; i += THREADS)
                for (int j = 0; j < points.length; j++) out[i][j] = distance(points[i], points[j]);
        });
        return out;
    }

    public static void main(String[] args) {
        int n = Check.size(53, 500, 1300), dimensions = Check.size(5, 50, 120);
        double[] flat = new Random(1).doubles(n * dimensions).toArray(), out = new double[n * n];
        double[][] rows = Spellings.rows(flat, dimensions), outRows = new double[n][n], axes = new double[dimensions][n];
        for (int cell = 0; cell < flat.length; cell++) axes[cell % dimensions][cell / dimensions] = flat[cell];
        List<Point> points = IntStream.range(0, n).mapToObj(i -> new Point(i, rows[i])).toList();
        new Spellings()
                .add("pairSetAll", () -> pairSetAll(rows, out))
                .add("pairLongIndices", () -> pairLongIndices(flat, out, n, dimensions))
                .add("row", () -> row(rows, outRows))
                .add("rowObjects", () -> rowObjects(points, outRows))
                .add("rowCursorsBackwards", () -> rowCursorsBackwards(flat, out, n, dimensions))
                .add("rowInPlace", () -> rowInPlace(axes, outRows))
                .add("triangleMirrored", () -> triangleMirrored(rows, outRows))
                .add("blocked", () -> blocked(flat, out, n, dimensions, 48))
                .add("shareRoundRobin", () -> shareRoundRobin(rows, outRows))
                .run();
    }
}
