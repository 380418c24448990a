import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;

/** A stream whose items use the Vector API. */
public final class Vectors {
    public static void main(String[] args) {
        int[] values = new int[4000];
        square(values, 0);
        IntStream.range(0, values.length / 4).parallel().forEach(i -> square(values, 4 * i));
    }

    private static void square(int[] values, int at) {
        IntVector vector = IntVector.fromArray(IntVector.SPECIES_128, values, at);
        vector.mul(vector).intoArray(values, at);
    }
}
