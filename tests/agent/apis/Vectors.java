import java.util.List;
import java.util.stream.IntStream;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/** Streams whose items use the Vector API in ways that do not compile. */
public final class Vectors {
    private static final List<VectorSpecies<Integer>> SPECIES = List.of(IntVector.SPECIES_64, IntVector.SPECIES_128);

    public static void main(String[] args) {
        int[] values = new int[4000];
        IntStream.range(0, values.length / 4).parallel().forEach(i -> square(SPECIES.get(i % 2), values, 4 * i));
        IntStream.range(0, values.length).parallel()
            .forEach(i -> values[i] = DoubleVector.broadcast(DoubleVector.SPECIES_128, i).toString().length());
    }

    private static void square(VectorSpecies<Integer> species, int[] values, int at) {
        IntVector vector = IntVector.fromArray(species, values, at);
        vector.mul(vector).intoArray(values, at);
    }
}
