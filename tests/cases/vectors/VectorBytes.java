// JDK 17's loads and stores of byte arrays and buffers, in both byte orders.
// offload: required
// needs: jdk.incubator.vector
// until: 17
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;

public class VectorBytes {
    public static void main(String[] args) {
        byte[] in = (byte[]) Lanes.inputs(ByteVector.SPECIES_64), out = new byte[Lanes.LENGTH];
        for (ByteBuffer buffer : List.of(ByteBuffer.allocate(out.length), ByteBuffer.allocateDirect(out.length))) {
            IntStream.range(0, 20).parallel().forEach(i -> IntVector
                .fromByteArray(IntVector.SPECIES_128, in, i, ByteOrder.BIG_ENDIAN).add(i)
                .intoByteBuffer(buffer, 16 * i + 1, ByteOrder.LITTLE_ENDIAN));
            IntStream.range(0, 40).parallel().forEach(i -> ShortVector
                .fromByteBuffer(ShortVector.SPECIES_64, buffer, 3 * i, ByteOrder.BIG_ENDIAN).neg()
                .intoByteArray(out, 8 * i, ByteOrder.LITTLE_ENDIAN, ShortVector.SPECIES_64.indexInRange(0, i % 5)));
            Check.exact("bytes", out);
        }
    }
}
