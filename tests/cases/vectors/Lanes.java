import java.util.List;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** What the Vector API's cases share: awkward inputs of each element type, and a hash of a vector's lanes. */
final class Lanes {
    static final int ITEMS = 200;
    static final int LENGTH = ITEMS + 3 * 64;
    /** One for each element type. They are short, as what a lane computes does not depend on how many there are. */
    static final List<VectorSpecies<?>> INTEGRAL =
        List.of(ByteVector.SPECIES_64, ShortVector.SPECIES_64, IntVector.SPECIES_128, LongVector.SPECIES_128);
    static final List<VectorSpecies<?>> FLOATING = List.of(FloatVector.SPECIES_128, DoubleVector.SPECIES_128);
    static final List<VectorSpecies<?>> EACH_TYPE = List.of(ByteVector.SPECIES_64, ShortVector.SPECIES_64,
        IntVector.SPECIES_128, LongVector.SPECIES_128, FloatVector.SPECIES_128, DoubleVector.SPECIES_128);

    private static final long[] WHOLE = {0, 0, 1, -1, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 127, -128, 255, 32767,
        -32768, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE};
    private static final double[] REAL = {0.0, -0.0, 0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY, Float.MIN_VALUE, Double.MIN_VALUE, 1, -1, 300.7, -40000.5, 3e9, -1e19, 1e300};

    private Lanes() {}

    /** An array of the species' elements, half of them edge cases. */
    static Object inputs(VectorSpecies<?> species) {
        Random random = new Random(5);
        Object array = java.lang.reflect.Array.newInstance(species.elementType(), LENGTH);
        for (int i = 0; i < LENGTH; i++) {
            long whole = random.nextBoolean() ? WHOLE[random.nextInt(WHOLE.length)] : random.nextLong();
            double real = random.nextBoolean() ? REAL[random.nextInt(REAL.length)] : random.nextGaussian() * 100;
            java.lang.reflect.Array.set(array, i, switch (species.elementType().getName()) {
                case "byte" -> (Object) (byte) whole;
                case "short" -> (Object) (short) whole;
                case "int" -> (Object) (int) whole;
                case "long" -> (Object) whole;
                case "float" -> (Object) (float) real;
                default -> (Object) real;
            });
        }
        return array;
    }

    /** The operator that the running JDK has under the first of these names, or else {@code fallback}. */
    static <T> T operator(Class<T> kind, T fallback, String... names) {
        for (String name : names) {
            try {
                return kind.cast(VectorOperators.class.getField(name).get(null));
            } catch (ReflectiveOperationException absent) {
                continue;
            }
        }
        return fallback;
    }

    static long mix(long hash, long value) {
        return (hash ^ hash >>> 31) * 0x9E3779B97F4A7C15L + value;
    }

    /** Every NaN counts as one. */
    static long mix(long hash, Vector<?> vector) {
        for (int i = 0; i < vector.length(); i++) {
            hash = mix(hash, vector instanceof ByteVector bytes ? bytes.lane(i)
                : vector instanceof ShortVector shorts ? shorts.lane(i)
                : vector instanceof IntVector ints ? ints.lane(i)
                : vector instanceof LongVector longs ? longs.lane(i)
                : vector instanceof FloatVector floats ? Float.floatToIntBits(floats.lane(i))
                : Double.doubleToLongBits(((DoubleVector) vector).lane(i)));
        }
        return hash;
    }

    static void check(String name, VectorSpecies<?> species, IntToLongFunction item) {
        Check.exact(name + " " + species, IntStream.range(0, ITEMS).parallel().mapToLong(item).toArray());
    }
}
