// Lane-wise operations, comparisons and reductions on each element type, with and without masks.
// offload: required
// needs: jdk.incubator.vector
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.AND;
import static jdk.incubator.vector.VectorOperators.AND_NOT;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.BITWISE_BLEND;
import static jdk.incubator.vector.VectorOperators.EXP;
import static jdk.incubator.vector.VectorOperators.FIRST_NONZERO;
import static jdk.incubator.vector.VectorOperators.FMA;
import static jdk.incubator.vector.VectorOperators.GE;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.IS_DEFAULT;
import static jdk.incubator.vector.VectorOperators.IS_FINITE;
import static jdk.incubator.vector.VectorOperators.IS_NAN;
import static jdk.incubator.vector.VectorOperators.IS_NEGATIVE;
import static jdk.incubator.vector.VectorOperators.LE;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.MAX;
import static jdk.incubator.vector.VectorOperators.MIN;
import static jdk.incubator.vector.VectorOperators.MUL;
import static jdk.incubator.vector.VectorOperators.NE;
import static jdk.incubator.vector.VectorOperators.NEG;
import static jdk.incubator.vector.VectorOperators.NOT;
import static jdk.incubator.vector.VectorOperators.OR;
import static jdk.incubator.vector.VectorOperators.ROL;
import static jdk.incubator.vector.VectorOperators.ROR;
import static jdk.incubator.vector.VectorOperators.SIN;
import static jdk.incubator.vector.VectorOperators.SQRT;
import static jdk.incubator.vector.VectorOperators.TANH;
import static jdk.incubator.vector.VectorOperators.XOR;
import static jdk.incubator.vector.VectorOperators.ZOMO;

import java.util.stream.IntStream;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators.Binary;
import jdk.incubator.vector.VectorOperators.Comparison;
import jdk.incubator.vector.VectorOperators.Unary;
import jdk.incubator.vector.VectorSpecies;

public class VectorArithmetic {
    static final Comparison BELOW = Lanes.operator(Comparison.class, null, "ULT", "UNSIGNED_LT");
    static final Comparison NOT_BELOW = Lanes.operator(Comparison.class, null, "UGE", "UNSIGNED_GE");
    static final Unary BITS = Lanes.operator(Unary.class, NOT, "BIT_COUNT");
    static final Unary ZEROS = Lanes.operator(Unary.class, NOT, "LEADING_ZEROS_COUNT");
    static final Unary REVERSED = Lanes.operator(Unary.class, NOT, "REVERSE");
    static final Binary SATURATING = Lanes.operator(Binary.class, ADD, "SADD");

    static <E> long anyType(Vector<E> x, Vector<E> y, VectorMask<E> mask) {
        long hash = Lanes.mix(0, x.add(y).sub(x.mul(y)));
        hash = Lanes.mix(Lanes.mix(hash, x.min(y)), x.max(y));
        hash = Lanes.mix(Lanes.mix(hash, x.abs()), x.lanewise(NEG, mask));
        hash = Lanes.mix(Lanes.mix(hash, x.sub(y, mask)), x.blend(y, mask).addIndex(3));
        hash = Lanes.mix(hash, x.lanewise(FIRST_NONZERO, y));
        hash = Lanes.mix(Lanes.mix(hash, x.eq(y).toLong()), x.compare(NE, y).toLong());
        hash = Lanes.mix(Lanes.mix(hash, x.lt(y).toLong()), x.compare(LE, y, mask).toLong());
        hash = Lanes.mix(Lanes.mix(hash, x.compare(GT, 1).toLong()), x.compare(GE, y).toLong());
        hash = Lanes.mix(Lanes.mix(hash, x.test(IS_DEFAULT).toLong()), x.test(IS_NEGATIVE).toLong());
        return Lanes.mix(Lanes.mix(hash, x.reduceLanesToLong(MIN)), x.reduceLanesToLong(MAX, mask));
    }

    static <E> long integral(Vector<E> x, Vector<E> y, VectorMask<E> mask, int count) {
        long hash = Lanes.mix(0, x.div(y, y.compare(NE, 0)));
        hash = Lanes.mix(hash, x.lanewise(AND_NOT, y).lanewise(XOR, x.lanewise(OR, y)).lanewise(NOT));
        hash = Lanes.mix(Lanes.mix(hash, x.lanewise(LSHL, y)), x.lanewise(LSHL, count));
        hash = Lanes.mix(Lanes.mix(hash, x.lanewise(ASHR, y)), x.lanewise(ASHR, count, mask));
        hash = Lanes.mix(Lanes.mix(hash, x.lanewise(LSHR, y)), x.lanewise(LSHR, count));
        hash = Lanes.mix(Lanes.mix(hash, x.lanewise(ROL, y)), x.lanewise(ROR, count));
        hash = Lanes.mix(Lanes.mix(hash, x.lanewise(ZOMO)), x.lanewise(BITWISE_BLEND, y, x.neg()));
        hash = Lanes.mix(Lanes.mix(hash, x.lanewise(BITS)), x.lanewise(ZEROS));
        hash = Lanes.mix(Lanes.mix(hash, x.lanewise(REVERSED)), x.lanewise(SATURATING, y));
        hash = Lanes.mix(Lanes.mix(hash, x.compare(BELOW, y).toLong()), x.compare(NOT_BELOW, y).toLong());
        hash = Lanes.mix(Lanes.mix(hash, x.reduceLanesToLong(ADD)), x.reduceLanesToLong(MUL, mask));
        return Lanes.mix(Lanes.mix(hash, x.reduceLanesToLong(XOR)), x.reduceLanesToLong(AND, mask));
    }

    static <E> long floating(Vector<E> x, Vector<E> y, VectorMask<E> mask) {
        long hash = Lanes.mix(Lanes.mix(0, x.div(y)), x.lanewise(SQRT));
        hash = Lanes.mix(Lanes.mix(hash, x.lanewise(FMA, y, x)), x.lanewise(FMA, x, y, mask));
        hash = Lanes.mix(Lanes.mix(hash, x.test(IS_NAN).toLong()), x.test(IS_FINITE).toLong());
        // Sums and products of small whole numbers are the same in any order.
        Vector<E> small = x.broadcast(2).addIndex(1).blend(-5, mask);
        return Lanes.mix(Lanes.mix(hash, small.reduceLanesToLong(ADD)), small.reduceLanesToLong(MUL));
    }

    static <E> void check(VectorSpecies<E> species, boolean isIntegral) {
        Object in = Lanes.inputs(species);
        if (isIntegral) {
            Lanes.check("integral", species, i -> {
                Vector<E> x = species.fromArray(in, i), y = species.fromArray(in, i * 7 % Lanes.ITEMS);
                VectorMask<E> mask = VectorMask.fromLong(species, i * 37);
                return anyType(x, y, mask) + integral(x, y, mask, i - 100);
            });
        } else {
            Lanes.check("floating", species, i -> {
                Vector<E> x = species.fromArray(in, i), y = species.fromArray(in, i * 7 % Lanes.ITEMS);
                VectorMask<E> mask = VectorMask.fromLong(species, i * 37);
                return anyType(x, y, mask) + floating(x, y, mask);
            });
        }
    }

    public static void main(String[] args) {
        Lanes.INTEGRAL.forEach(species -> check(species, true));
        Lanes.FLOATING.forEach(species -> check(species, false));
        Check.close("functions", 1e-6, IntStream.range(0, Lanes.ITEMS).parallel().mapToDouble(i -> {
            FloatVector x = FloatVector.broadcast(FloatVector.SPECIES_64, i / 50f).addIndex(1);
            DoubleVector y = DoubleVector.broadcast(DoubleVector.SPECIES_128, i / 50.0).addIndex(1);
            return x.lanewise(EXP).add(x.lanewise(TANH)).reduceLanes(ADD) + y.lanewise(SIN).add(y.pow(y)).lane(1);
        }).toArray());
    }
}
