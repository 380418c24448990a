// A segment's get and set with each layout: native, mapped and heap segments, slices, and buffers made of them.
// offload: required
// since: 21
// preview: 21
// methods: SegmentAccesses::scale
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Field;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import sun.misc.Unsafe;

public class SegmentAccesses {
    static final int COUNT = 203, BYTES = 8192;
    static final ValueLayout.OfShort BIG_SHORT = JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN);
    static final ValueLayout.OfDouble BIG_DOUBLE = JAVA_DOUBLE.withOrder(ByteOrder.BIG_ENDIAN);
    static final MemorySegment FIXED = filled(Arena.global());
    static Unsafe unsafe;

    static MemorySegment filled(Arena arena) {
        byte[] contents = new byte[BYTES];
        new Random(1).nextBytes(contents);
        return arena.allocate(BYTES, 8).copyFrom(MemorySegment.ofArray(contents));
    }

    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, COUNT).parallel().mapToLong(body).toArray());
    }

    static void write(String name, MemorySegment result, IntConsumer body) {
        IntStream.range(0, COUNT).parallel().forEach(body);
        Check.exact(name, result.toArray(JAVA_BYTE));
    }

    static void read(MemorySegment s) {
        each("sizes", i -> s.get(JAVA_BYTE, i) + s.getAtIndex(JAVA_CHAR, i) + s.get(JAVA_INT, i * 12 + 4)
                + s.getAtIndex(JAVA_LONG, i) + Float.floatToIntBits(s.get(JAVA_FLOAT, 36L * i))
                + s.getAtIndex(BIG_SHORT, i) + Double.doubleToLongBits(s.getAtIndex(BIG_DOUBLE, i))
                + s.get(JAVA_LONG_UNALIGNED, 3L * i) + s.get(JAVA_INT, i & ~3)
                + s.asSlice(16L * i, 16).get(JAVA_SHORT, 14) + unsafe.getShort(s.address() + 34L * i));
        FloatBuffer floats = s.asSlice(4).asByteBuffer().order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
        MemorySegment again = MemorySegment.ofBuffer(floats);
        each("buffer", i -> Float.floatToIntBits(floats.get(i)) + again.get(JAVA_INT_UNALIGNED, 8L * i));
    }

    static void writes(Arena arena) {
        MemorySegment all = filled(arena);
        MemorySegment in = all.asSlice(0, BYTES / 2);
        MemorySegment out = all.asSlice(BYTES / 2);
        write("apart", all, i -> out.setAtIndex(BIG_DOUBLE, i, in.getAtIndex(JAVA_INT, i)));
        write("update", all, i -> all.setAtIndex(JAVA_INT, i, all.getAtIndex(JAVA_INT, i) * 3));
        write("struct", all, i -> {
            all.set(JAVA_LONG, 16L * i, all.get(JAVA_SHORT, 16L * i + 2));
            all.set(BIG_SHORT, 16L * i + 8, (short) i);
        });
    }

    static void onHeap() {
        MemorySegment bytes = MemorySegment.ofArray(FIXED.toArray(JAVA_BYTE)).asSlice(3);
        MemorySegment floats = MemorySegment.ofArray(new float[1000]).asSlice(8);
        write("heap", floats, i -> floats.setAtIndex(JAVA_FLOAT, i, bytes.get(JAVA_INT_UNALIGNED, 5L * i)));
        each("heapBits", i -> floats.getAtIndex(JAVA_INT, i));
    }

    static void scale(MemorySegment from, MemorySegment to, int count) {
        for (int i = 0; i < count; i++) {
            to.setAtIndex(JAVA_FLOAT, i, from.getAtIndex(JAVA_INT, i) * 0.5f);
        }
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        Check.exact("first", unsafe.getByte(FIXED.address()));
        Path file = Files.write(Files.createTempFile("mapped", null), FIXED.toArray(JAVA_BYTE));
        try (Arena shared = Arena.ofShared(); Arena confined = Arena.ofConfined();
                FileChannel channel = FileChannel.open(file)) {
            MemorySegment mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, BYTES, shared);
            read(filled(Arena.ofAuto()));
            read(mapped);
            writes(shared);
            onHeap();
            MemorySegment[] rows = {FIXED, mapped.asSlice(8), filled(shared).asReadOnly()};
            each("rows", i -> rows[i % 3].getAtIndex(JAVA_INT, i) + unsafe.getByte(rows[i % 2].address() + i)
                    + FIXED.asSlice(8).getAtIndex(JAVA_LONG, i));
            MemorySegment scaled = filled(confined);
            scale(mapped, scaled, BYTES / 4);
            Check.exact("confined", scaled.toArray(JAVA_BYTE));
        } finally {
            Files.delete(file);
        }
    }
}
