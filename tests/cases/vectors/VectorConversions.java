// Casts and reinterpretations between all element types, and the parts of those that expand or contract.
// offload: required
// needs: jdk.incubator.vector
import static jdk.incubator.vector.VectorOperators.B2I;
import static jdk.incubator.vector.VectorOperators.F2D;
import static jdk.incubator.vector.VectorOperators.I2S;
import static jdk.incubator.vector.VectorOperators.NE;
import static jdk.incubator.vector.VectorOperators.REINTERPRET_I2F;
import static jdk.incubator.vector.VectorOperators.ZERO_EXTEND_I2L;

import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

public class VectorConversions {
    static long cast(long hash, Vector<?> x, VectorSpecies<?> to) {
        int limit = x.species().partLimit(to, true);
        return Lanes.mix(Lanes.mix(hash, x.castShape(to, 0)), x.castShape(to, limit - Integer.signum(limit)));
    }

    static <E> void check(VectorSpecies<E> species) {
        Object in = Lanes.inputs(species);
        Lanes.check("casts", species, i -> {
            Vector<E> x = species.fromArray(in, i);
            long hash = cast(cast(0, x, ByteVector.SPECIES_64), x, ShortVector.SPECIES_64);
            hash = cast(cast(hash, x, IntVector.SPECIES_128), x, LongVector.SPECIES_256);
            hash = cast(cast(hash, x, FloatVector.SPECIES_64), x, DoubleVector.SPECIES_128);
            // The bits of a NaN may differ.
            x = x.blend(1, x.compare(NE, x));
            hash = Lanes.mix(Lanes.mix(hash, x.reinterpretAsBytes()), x.reinterpretAsShorts());
            hash = Lanes.mix(Lanes.mix(hash, x.reinterpretAsInts()), x.reinterpretAsLongs());
            hash = Lanes.mix(Lanes.mix(hash, x.reinterpretAsFloats()), x.reinterpretAsDoubles());
            return Lanes.mix(hash, x.reinterpretShape(VectorSpecies.of(int.class, VectorShape.S_256_BIT), -1));
        });
    }

    public static void main(String[] args) {
        Lanes.EACH_TYPE.forEach(VectorConversions::check);
        byte[] bytes = (byte[]) Lanes.inputs(ByteVector.SPECIES_128);
        Lanes.check("named", ByteVector.SPECIES_128, i -> {
            ByteVector x = ByteVector.fromArray(ByteVector.SPECIES_128, bytes, i);
            Vector<Integer> ints = x.convert(B2I, i & 3);
            long hash = Lanes.mix(Lanes.mix(0, ints), ints.convert(I2S, -(i & 1)));
            hash = Lanes.mix(hash, ints.convert(ZERO_EXTEND_I2L, 1));
            return Lanes.mix(hash, ints.convert(REINTERPRET_I2F, 0).convertShape(F2D, DoubleVector.SPECIES_256, 0));
        });
    }
}
