// Absolute reads and writes of java.nio buffers that wrap arrays.
// offload: required
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

public class HeapBuffers {
    static final int COUNT = 1003;

    static void each(IntConsumer body) {
        IntStream.range(0, COUNT).parallel().forEach(body);
    }

    static void bytes(ByteOrder order) {
        ByteBuffer bytes = ByteBuffer.allocate(24 * COUNT).order(order);
        each(i -> bytes.put(24 * i, (byte) i).putInt(24 * i + 1, i * 0x01020305).putFloat(24 * i + 5, i / 3f)
                .putShort(24 * i + 9, (short) -i).putDouble(24 * i + 11, i / 7.0).putChar(24 * i + 19, (char) -i));
        Check.exact("put", bytes.array());
        long[] read = new long[COUNT];
        each(i -> read[i] = bytes.getLong(23 * i) + bytes.getInt(i) + bytes.getShort(3 * i) + bytes.getChar(5 * i)
                + (long) bytes.getFloat(24 * i + 5) + bytes.get(i));
        Check.exact("get", read);
        IntBuffer ints = bytes.position(3).slice().order(order).asIntBuffer();
        each(i -> ints.put(i, ints.get(i) * 3 + 1));
        DoubleBuffer doubles = bytes.asDoubleBuffer();
        each(i -> doubles.put(COUNT + i, i * 0.1));
        Check.exact("views", bytes.array());
    }

    public static void main(String[] args) {
        FloatBuffer from = FloatBuffer.allocate(COUNT);
        DoubleBuffer to = DoubleBuffer.wrap(new double[COUNT + 5], 5, COUNT).slice();
        each(i -> from.put(i, i * 0.25f));
        FloatBuffer readOnly = from.asReadOnlyBuffer();
        each(i -> to.put(i, readOnly.get(COUNT - 1 - i) * 2.0 + from.capacity()));
        Check.exact("typed", to.array());
        int[] packed = new int[COUNT];
        each(i -> packed[i] = ByteBuffer.allocate(8).putInt(i).putFloat(i).flip().getInt(2));
        Check.exact("own", packed);
        bytes(ByteOrder.BIG_ENDIAN);
        bytes(ByteOrder.LITTLE_ENDIAN);
    }
}
