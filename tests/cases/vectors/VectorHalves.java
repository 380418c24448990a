// Every half to a float and back, the floats between them, and the operations that JDK 17 lacks.
// offload: required
// needs: jdk.incubator.vector
// since: 21
import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;

public class VectorHalves {
    public static void main(String[] args) {
        float[] floats = new float[1 << 16];
        IntStream.range(0, floats.length).parallel().forEach(i -> floats[i] = Float.float16ToFloat((short) i));
        Check.exact("widened", floats);
        // Floats of every exponent that lie at a tie between halves, or next to one.
        Check.exact("narrowed", IntStream.range(0, 3 << 20).parallel().map(i -> {
            float value = Float.intBitsToFloat((i / 3 << 12) + i % 3 - 1);
            short half = Float.floatToFloat16(value);
            return value == value ? half : half & 0x7E00;
        }).mapToLong(half -> half * 0x9E3779B97F4A7C15L >>> 20).sum());
        int[] in = (int[]) Lanes.inputs(IntVector.SPECIES_128);
        Lanes.check("compressed", IntVector.SPECIES_128, i -> {
            IntVector x = IntVector.fromArray(IntVector.SPECIES_128, in, i);
            VectorMask<Integer> mask = VectorMask.fromLong(IntVector.SPECIES_128, i);
            return Lanes.mix(Lanes.mix(mask.compress().toLong(), x.compress(mask)), x.expand(mask));
        });
    }
}
