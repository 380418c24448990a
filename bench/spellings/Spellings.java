import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Several ways to write one computation. Times the one that {@code -Dspelling} names, or else lists them. */
final class Spellings {
    static final int THREADS = Runtime.getRuntime().availableProcessors();

    private final Map<String, Supplier<Object>> spellings = new LinkedHashMap<>();
    private Object result;

    /** {@code work} returns a matrix of floats or doubles, flat or as an array of rows. */
    Spellings add(String name, Supplier<Object> work) {
        spellings.put(name, work);
        return this;
    }

    void run() {
        String name = System.getProperty("spelling");
        if (name == null) {
            spellings.keySet().forEach(System.out::println);
            return;
        }
        Supplier<Object> work = spellings.get(name);
        Check.time(() -> result = work.get());
        Check.exact("cells", cells(result));
    }

    static double[][] rows(double[] flat, int width) {
        double[][] rows = new double[flat.length / width][];
        Arrays.setAll(rows, i -> Arrays.copyOfRange(flat, i * width, (i + 1) * width));
        return rows;
    }

    static float[][] rows(float[] flat, int width) {
        float[][] rows = new float[flat.length / width][];
        Arrays.setAll(rows, i -> Arrays.copyOfRange(flat, i * width, (i + 1) * width));
        return rows;
    }

    /** The cells row by row, so that flat and jagged results can be compared. Widening a float loses no bit. */
    private static double[] cells(Object matrix) {
        if (matrix instanceof Object[] rows) {
            return Stream.of(rows).map(Spellings::cells).flatMapToDouble(Arrays::stream).toArray();
        }
        if (matrix instanceof float[] floats) {
            double[] wide = new double[floats.length];
            Arrays.setAll(wide, i -> floats[i]);
            return wide;
        }
        return (double[]) matrix;
    }
}
