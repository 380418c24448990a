// Direct buffers and their views, which may overlap.
// offload: required
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

public class DirectBuffers {
    static final int COUNT = 1003;
    static final FloatBuffer TABLE = ByteBuffer.allocateDirect(4 * COUNT).asFloatBuffer();

    static void each(String name, ByteBuffer memory, IntConsumer body) {
        IntStream.range(0, COUNT).parallel().forEach(body);
        byte[] bytes = new byte[memory.capacity()];
        memory.get(0, bytes);
        Check.exact(name, bytes);
    }

    static void run(ByteOrder order) {
        ByteBuffer bytes = ByteBuffer.allocateDirect(24 * COUNT).order(order);
        each("put", bytes, i -> bytes.put(24 * i, (byte) i).putInt(24 * i + 1, i * 0x01020305)
                .putFloat(24 * i + 5, i / 3f).putShort(24 * i + 9, (short) -i).putDouble(24 * i + 11, i / 7.0));
        ByteBuffer readOnly = bytes.slice(3, 23 * COUNT).asReadOnlyBuffer();
        Check.exact("get", IntStream.range(0, COUNT).parallel()
                .mapToLong(i -> readOnly.getLong(20 * i) + readOnly.getChar(5 * i) + bytes.get(i)).toArray());
        ShortBuffer shorts = bytes.asShortBuffer();
        CharBuffer chars = bytes.asCharBuffer();
        each("shorts", bytes, i -> shorts.put(3 * i, (short) (shorts.get(3 * i + 1) / 3 + chars.get(3 * i + 2) / 5)));
        LongBuffer longs = bytes.asLongBuffer();
        DoubleBuffer doubles = bytes.asDoubleBuffer().slice(COUNT, COUNT);
        each("doubles", bytes, i -> doubles.put(i, longs.get(i) * 0.5));
        IntBuffer ints = bytes.asIntBuffer();
        FloatBuffer shifted = bytes.asFloatBuffer().slice(1, 2 * COUNT);
        each("overlap", bytes, i -> {
            shifted.put(2 * i, i * 1.5f);
            ints.put(2 * i, ints.get(2 * i + 1) + 1);
        });
        FloatBuffer[] rows = new FloatBuffer[COUNT];
        for (int i = 0; i < COUNT; i++) {
            rows[i] = bytes.asFloatBuffer().slice(5 * i, 5);
        }
        each("rows", bytes, i -> rows[i].put(i % 5, TABLE.get(i)));
    }

    static void shift(ByteBuffer memory, IntBuffer from, IntBuffer to) {
        each("shift", memory, i -> {
            to.put(i, i);
            to.put(i, from.get(i) + 7);
        });
    }

    public static void main(String[] args) {
        IntStream.range(0, COUNT).parallel().forEach(i -> TABLE.put(i, i * 0.25f));
        run(ByteOrder.LITTLE_ENDIAN);
        run(ByteOrder.BIG_ENDIAN);
        ByteBuffer memory = ByteBuffer.allocateDirect(4 * COUNT);
        shift(memory, ByteBuffer.allocateDirect(4 * COUNT).asIntBuffer(), memory.asIntBuffer());
        shift(memory, memory.asIntBuffer(), memory.asIntBuffer());
    }
}
