import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * OpenCL may contract and approximate, so a digest cannot judge Aparapi. Each peer instead runs the workload's own code
 * on the same inputs, prints the Check lines of that result, and measures its distance from it over every element.
 */
final class Reference {
    static final double FLOAT_TOLERANCE = 1e-5;
    static final double DOUBLE_TOLERANCE = 1e-11;

    private Reference() {
    }

    /** Prints the summed difference over the summed magnitude, for two numeric arrays of one shape. */
    static void compare(Object expected, Object actual, double tolerance) {
        double[] want = flatten(expected);
        double[] got = flatten(actual);
        double difference = 0;
        double magnitude = 0;
        for (int i = 0; i < want.length; i++) {
            difference += Math.abs(want[i] - got[i]);
            magnitude += Math.abs(want[i]);
        }
        Peer.print("error", difference / magnitude);
        Peer.print("tolerance", tolerance);
    }

    /** Reads a workload's private state, so that its set-up need not be written again. */
    static <T> T field(Object owner, String name, Class<T> type) {
        try {
            Field field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return type.cast(field.get(owner));
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(name, e);
        }
    }

    private static double[] flatten(Object array) {
        if (array instanceof Object[] rows) {
            return Arrays.stream(rows).flatMapToDouble(row -> DoubleStream.of(flatten(row))).toArray();
        }
        if (array instanceof double[] values) {
            return values;
        }
        return IntStream.range(0, Array.getLength(array)).parallel()
                .mapToDouble(i -> Array.getDouble(array, i))
                .toArray();
    }
}
