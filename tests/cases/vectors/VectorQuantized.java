// Products of a vector with matrices of 4-bit, 8-bit, half and bfloat16 weights, as in a language model.
// offload: required
// needs: jdk.incubator.vector
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;

import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

public class VectorQuantized {
    static final int BITS = Integer.getInteger("bits", 256);
    static final VectorSpecies<Float> FLOATS = VectorShape.forBitSize(BITS).withLanes(float.class);
    static final VectorSpecies<Integer> INTS = FLOATS.withLanes(int.class);
    static final VectorSpecies<Short> SHORTS = VectorShape.forBitSize(BITS / 2).withLanes(short.class);
    /** The weights that share a scale. */
    static final int BLOCK = 32;
    static final int WIDTH = Check.size(64, 256, 2048), ROWS = Check.size(21, 100, 8192);

    static final byte[] bytes = new byte[ROWS * WIDTH];
    static final short[] shorts = new short[ROWS * WIDTH];
    static final float[] scales = new float[ROWS * WIDTH / BLOCK], in = new float[WIDTH];

    static FloatVector addProducts(FloatVector sum, ByteVector weights, int column) {
        for (int part = 0; part < weights.length() / FLOATS.length(); part++) {
            FloatVector some = weights.castShape(FLOATS, part).reinterpretAsFloats();
            sum = some.fma(FloatVector.fromArray(FLOATS, in, column + part * FLOATS.length()), sum);
        }
        return sum;
    }

    static float fourBits(int row) {
        FloatVector total = FloatVector.zero(FLOATS);
        for (int column = 0; column < WIDTH; column += BLOCK) {
            int block = (row * WIDTH + column) / BLOCK;
            ByteVector pairs = ByteVector.fromArray(ByteVector.SPECIES_128, bytes, block * BLOCK / 2);
            FloatVector sum = addProducts(FloatVector.zero(FLOATS), pairs.and((byte) 15).sub((byte) 8), column);
            sum = addProducts(sum, pairs.lanewise(LSHR, 4).sub((byte) 8), column + BLOCK / 2);
            total = sum.fma(FloatVector.broadcast(FLOATS, scales[block]), total);
        }
        return total.reduceLanes(ADD);
    }

    static float eightBits(int row) {
        FloatVector total = (FloatVector) FLOATS.zero();
        for (int column = 0; column < WIDTH; column += BLOCK) {
            ByteVector weights = ByteVector.fromArray(ByteVector.SPECIES_256, bytes, row * WIDTH + column);
            total = addProducts(FloatVector.zero(FLOATS), weights, column)
                .fma(FloatVector.broadcast(FLOATS, scales[(row * WIDTH + column) / BLOCK]), total);
        }
        return total.reduceLanes(ADD);
    }

    static IntVector widened(int at) {
        return ShortVector.fromArray(SHORTS, shorts, at).castShape(INTS, 0).reinterpretAsInts();
    }

    static float halves(int row) {
        FloatVector total = FloatVector.zero(FLOATS);
        for (int column = 0; column < FLOATS.loopBound(WIDTH); column += FLOATS.length()) {
            IntVector half = widened(row * WIDTH + column);
            IntVector isNormal = half.and(0x7C00).neg().lanewise(ASHR, 31);
            IntVector magnitude = half.and(0x7FFF).lanewise(LSHL, 13).add(112 << 23).and(isNormal);
            total = magnitude.or(half.and(0x8000).lanewise(LSHL, 16)).reinterpretAsFloats()
                .fma(FloatVector.fromArray(FLOATS, in, column), total);
        }
        return total.reduceLanes(ADD);
    }

    static float bfloats(int row) {
        FloatVector total = FloatVector.zero(FLOATS);
        for (int column = 0; column < WIDTH; column += FLOATS.length()) {
            total = widened(row * WIDTH + column).lanewise(LSHL, 16).reinterpretAsFloats()
                .fma(FloatVector.fromArray(FLOATS, in, column), total);
        }
        return total.reduceLanes(ADD);
    }

    static void multiply(String name, IntToDoubleFunction product) {
        float[] out = new float[ROWS];
        Check.time(() -> IntStream.range(0, ROWS).parallel().forEach(row -> out[row] = (float) product.applyAsDouble(row)));
        Check.close(name, 1e-5, out);
    }

    public static void main(String[] args) {
        Random random = new Random(8);
        random.nextBytes(bytes);
        for (int i = 0; i < shorts.length; i++) {
            shorts[i] = (short) (0x3C00 + random.nextInt(0x400) | random.nextInt(2) << 15);
            in[i % WIDTH] = scales[i / BLOCK] = random.nextFloat();
        }
        multiply("nibbles", VectorQuantized::fourBits);
        multiply("bytes", VectorQuantized::eightBits);
        multiply("halves", VectorQuantized::halves);
        multiply("bfloats", VectorQuantized::bfloats);
    }
}
