// Masks, shuffles and slices; lanes that an item picks; vectors that the host made, and that outlive their item.
// offload: required
// needs: jdk.incubator.vector
import static jdk.incubator.vector.VectorOperators.NE;

import java.util.Arrays;
import java.util.stream.IntStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

public class VectorShuffles {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_256;
    static final VectorShuffle<Integer> BACKWARDS = VectorShuffle.fromOp(INTS, lane -> 7 - lane);
    static final IntVector PRIMES = IntVector.fromArray(INTS, new int[] {2, 3, 5, 7, 11, 13, 17, 19}, 0);

    static <E> long masks(VectorMask<E> x, VectorMask<E> y, int lane) {
        long hash = Lanes.mix(x.and(y).toLong(), x.or(y.not()).toLong() * 257 + x.eq(y).andNot(y).toLong());
        hash = Lanes.mix(hash, x.trueCount() + 10 * x.firstTrue() + 100 * x.lastTrue());
        hash = Lanes.mix(hash, (x.anyTrue() ? 1 : 0) + (y.allTrue() ? 2 : 0) + (x.laneIsSet(lane) ? 4 : 0));
        return Lanes.mix(hash, x.toVector());
    }

    static <E> void check(VectorSpecies<E> species) {
        Object in = Lanes.inputs(species);
        Lanes.check("moves", species, i -> {
            Vector<E> x = species.fromArray(in, i), y = species.fromArray(in, i + 64);
            int lane = i % species.length();
            long hash = masks(x.lt(y), species.indexInRange(i % 16 - 4, 8), lane);
            hash = Lanes.mix(Lanes.mix(hash, x.slice(lane + 1, y)), x.unslice(1, y, 0));
            hash = Lanes.mix(hash, x.rearrange(species.iotaShuffle(i % 50, 3, true)));
            return Lanes.mix(hash, x.rearrange(VectorShuffle.makeZip(species, 1), y));
        });
    }

    public static void main(String[] args) {
        Lanes.EACH_TYPE.forEach(VectorShuffles::check);
        int[] in = (int[]) Lanes.inputs(INTS);
        IntVector captured = IntVector.fromArray(INTS, in, 9);
        Lanes.check("host", INTS, i -> {
            IntVector x = IntVector.fromArray(INTS, in, i), carried = i % 3 == 0 ? captured : PRIMES;
            for (int k = 0; k < i % 5; k++) {
                carried = carried.mul(x).rearrange(BACKWARDS).withLane(k, x.lane(i & 7));
            }
            VectorMask<Float> odd = x.and(1).compare(NE, 0).cast(FloatVector.SPECIES_256);
            return Lanes.mix(Lanes.mix(odd.toLong(), carried), x.and(7).selectFrom(PRIMES));
        });
        IntVector[] kept = new IntVector[Lanes.ITEMS];
        IntStream.range(0, kept.length).parallel().forEach(i -> kept[i] = PRIMES.add(i));
        Lanes.check("kept", INTS, i -> Arrays.hashCode(kept[i].neg().toArray()));
        Lanes.check("tables", INTS, i -> {
            IntVector[] sums = {PRIMES, captured, PRIMES.neg()};
            for (int k = 0; k < i % 7; k++) {
                sums[k % 3] = sums[(k + i) % 3].add(k);
            }
            return Lanes.mix(0, sums[i % 3]);
        });
    }
}
