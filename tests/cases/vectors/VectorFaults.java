// Each item that the Vector API would refuse goes back to the JVM, which throws the real exception.
// offload: required
// handed back: 1600
// needs: jdk.incubator.vector
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

public class VectorFaults {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_128;
    static final int ITEMS = 1000;

    /** Only the last item throws. */
    static void expect(String name, IntConsumer item) {
        String[] thrown = new String[ITEMS];
        IntStream.range(0, ITEMS).parallel().forEach(i -> {
            try {
                item.accept(i);
            } catch (RuntimeException e) {
                thrown[i] = e.getClass().getName();
            }
        });
        Check.exact(name, thrown);
        Check.exact(name, thrown[ITEMS - 1]);
    }

    static int ifLast(int item, int value) {
        return item == ITEMS - 1 ? value : 0;
    }

    public static void main(String[] args) {
        int[] in = IntStream.rangeClosed(1, 4 * ITEMS - 1).toArray(), out = new int[in.length];
        expect("load", i -> out[i] = IntVector.fromArray(INTS, in, 4 * i).lane(0));
        expect("store", i -> IntVector.broadcast(INTS, i).intoArray(out, 4 * i));
        Check.exact("no lane of the last is stored", out);
        expect("masked", i -> IntVector.broadcast(INTS, -i).intoArray(out, 4 * i, VectorMask.fromLong(INTS, 9)));
        Check.exact("no lane of the last is stored", out);
        expect("gather", i -> out[i] = IntVector.fromArray(INTS, in, ifLast(i, -2), in, 0).lane(3));
        expect("divide", i -> out[i] = IntVector.fromArray(INTS, in, i).div(ITEMS - 1 - i).lane(1));
        expect("lane", i -> out[i] = IntVector.fromArray(INTS, in, i).lane(ifLast(i, 4)));
        expect("part", i -> out[i] = ((LongVector) IntVector.fromArray(INTS, in, i)
            .convert(VectorOperators.I2L, ifLast(i, 2))).reinterpretAsInts().lane(0));
        expect("species", i -> out[i] = i < ITEMS - 1 ? 0
            : IntVector.zero(INTS).add(IntVector.zero(IntVector.SPECIES_64)).lane(0));
    }
}
