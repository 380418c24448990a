// Reads by sun.misc.Unsafe from a base that is a variable or a constant, with several sizes and at odd addresses.
// offload: required
import java.lang.reflect.Field;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import sun.misc.Unsafe;

public class RawAddresses {
    static final int BYTES = 10_000;
    static final Unsafe MEMORY = unsafe();
    static final long FIXED = filled(1);

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long filled(int seed) {
        long address = MEMORY.allocateMemory(BYTES);
        Random random = new Random(seed);
        for (int i = 0; i < BYTES; i++) {
            MEMORY.putByte(address + i, (byte) random.nextInt());
        }
        return address;
    }

    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, 203).parallel().mapToLong(body).toArray());
    }

    static void from(long base, long skipped) {
        each("sizes", i -> MEMORY.getByte(base + i) + MEMORY.getShort(base + 2L * i) + MEMORY.getChar(base + i * 6)
                + MEMORY.getLong(base + ((long) i << 3)) + Float.floatToIntBits(MEMORY.getFloat(base + 36L * i + 4)));
        each("odd", i -> MEMORY.getInt(skipped + base + 3L * i));
    }

    public static void main(String[] args) {
        long base = filled(2);
        from(base, 0);
        from(base + 1, 77);
        from(filled(3), 4);
        each("constant", i -> MEMORY.getInt(FIXED + 4L * i + 8) + MEMORY.getByte(FIXED + 5000 - i));
    }
}
