// Loads and stores of every shape: whole, masked at the tail, and indexed.
// offload: required
// needs: jdk.incubator.vector
import static jdk.incubator.vector.VectorOperators.D2L;
import static jdk.incubator.vector.VectorOperators.GT;

import java.util.List;
import java.util.stream.IntStream;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorSpecies;

public class VectorMemory {
    /** No vector divides it. */
    static final int LENGTH = 383;

    static IntStream starts(VectorSpecies<?> species) {
        return IntStream.rangeClosed(0, LENGTH / species.length()).parallel().map(i -> i * species.length());
    }

    static void floats(VectorSpecies<Float> species) {
        float[] in = (float[]) Lanes.inputs(species), out = new float[LENGTH];
        starts(species).forEach(at -> {
            VectorMask<Float> mask = species.indexInRange(at, out.length);
            FloatVector.fromArray(species, in, at + 10, species.indexInRange(at + 10, in.length)).mul(2)
                .intoArray(out, at, mask);
        });
        Check.exact(species.toString(), out);
    }

    static void bytes(VectorSpecies<Byte> species) {
        byte[] in = (byte[]) Lanes.inputs(species), out = new byte[LENGTH];
        starts(species).forEach(at -> ByteVector.fromArray(species, in, at).mul((byte) 3)
            .intoArray(out, at, species.indexInRange(at, out.length)));
        Check.exact(species.toString(), out);
    }

    static void indexed() {
        int[] map = IntStream.range(0, Lanes.LENGTH).map(i -> i ^ 3).toArray(), ints = new int[LENGTH + 1];
        double[] doubles = (double[]) Lanes.inputs(DoubleVector.SPECIES_256);
        long[] longs = new long[LENGTH + 1];
        short[] shorts = (short[]) Lanes.inputs(ShortVector.SPECIES_64);
        char[] chars = new char[LENGTH + 1];
        boolean[] flags = new boolean[LENGTH + 1];
        starts(IntVector.SPECIES_128).forEach(at -> {
            DoubleVector gathered = DoubleVector.fromArray(DoubleVector.SPECIES_256, doubles, 0, map, at);
            VectorMask<Double> positive = gathered.compare(GT, 0);
            positive.intoArray(flags, at);
            ((LongVector) gathered.convert(D2L, 0)).intoArray(longs, at, map, 0, positive.cast(LongVector.SPECIES_256));
            ShortVector some =
                ShortVector.fromArray(ShortVector.SPECIES_64, shorts, 0, map, at, positive.cast(ShortVector.SPECIES_64));
            some.intoCharArray(chars, at);
            ((IntVector) some.castShape(IntVector.SPECIES_128, 0)).intoArray(ints, at, map, 0);
        });
        Check.exact("indexed", new Object[] {ints, longs, chars, flags});
    }

    public static void main(String[] args) {
        List.of(FloatVector.SPECIES_64, FloatVector.SPECIES_256, FloatVector.SPECIES_MAX).forEach(VectorMemory::floats);
        bytes(ByteVector.SPECIES_512);
        indexed();
    }
}
