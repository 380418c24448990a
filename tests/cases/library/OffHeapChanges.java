// Raw memory that changes between launches, and raw reads that have no bounds or go below their base.
// offload: optional
import java.lang.reflect.Field;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import sun.misc.Unsafe;

public class OffHeapChanges {
    static final int COUNT = 100_000;
    static Unsafe memory;

    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, COUNT).parallel().mapToLong(body).toArray());
    }

    static void read(long base) {
        each("changing", i -> memory.getLong(base + 8L * i) + memory.getByte(base + 8L * i + 7));
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        memory = (Unsafe) field.get(null);
        for (int block = 0; block < 3; block++) {
            long base = memory.allocateMemory(8L * COUNT);
            memory.setMemory(base, 8L * COUNT, (byte) block);
            for (int round = 0; round < 8; round++) {
                read(base);
                memory.putInt(base + 80_000L * round + 4, round > 4 ? round : block * 0x01010101);
            }
            int[] indices = IntStream.range(0, COUNT).map(i -> i * 7 % COUNT).toArray();
            short[] pages = new short[COUNT];
            long middle = base + COUNT;
            each("unbounded", i -> memory.getInt(base + 4L * indices[i]));
            each("looselyBounded", i -> memory.getByte(base + 50_000L * pages[i] + i));
            each("below", i -> memory.getByte(middle - 1000 + i));
            memory.freeMemory(base);
        }
    }
}
