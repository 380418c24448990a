package java.util.stream;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.LongBuffer;
import java.nio.MappedByteBuffer;
import java.nio.ShortBuffer;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.IntConsumer;
import jdk.internal.misc.Unsafe;

/**
 * Shows a kernel the direct buffers of one launch as parts of arrays. All views of an allocation share one array, so
 * they alias as arrays do. Mapped files and foreign memory are left out: nothing tells which of those overlap.
 */
final class BromoDirect {
    /** The offset of the made-up field in which a direct buffer has its {@link View}; src/front/buffers.c reads it. */
    static final long VIEW_FIELD = -1;

    private static final Unsafe UNSAFE = BromoClasses.UNSAFE;
    private static final long ADDRESS = UNSAFE.objectFieldOffset(Buffer.class, "address");
    private static final long SEGMENT = UNSAFE.objectFieldOffset(Buffer.class, "segment");
    private static final long FILE = UNSAFE.objectFieldOffset(MappedByteBuffer.class, "fd");
    private static final Class<?>[] ARRAY_BY_SHIFT = {byte[].class, short[].class, int[].class, long[].class};

    private final Map<Object, Memory> allocations = new IdentityHashMap<>();

    /** Where a buffer's elements lie. To a kernel, {@code memory} is an array. */
    static final class View {
        final Object memory;
        final int first;

        View(Memory memory, int first) {
            this.memory = memory;
            this.first = first;
        }
    }

    /** What one {@code allocateDirect} gave, as an array. */
    static final class Memory {
        final long address;
        final int length;
        final Class<?> arrayClass;
        /** The rest are for an accelerator's buffer. */
        final BromoStore home;
        int kept;
        volatile boolean isOnDevice;
        private final IntConsumer states;
        private final Buffer owner;

        Memory(Buffer owner, int length, Class<?> arrayClass, BromoStore home, IntConsumer states) {
            this.owner = owner;
            this.length = length;
            this.arrayClass = arrayClass;
            this.home = home;
            this.states = states;
            address = UNSAFE.getLong(this.owner, ADDRESS);
        }

        void setCurrent(int current) {
            states.accept(current);
            isOnDevice = current != BromoLayout.CURRENT_ON_HOST;
        }
    }

    private static int shiftOf(Buffer buffer) {
        if (buffer instanceof ByteBuffer) {
            return 0;
        }
        if (buffer instanceof ShortBuffer || buffer instanceof CharBuffer) {
            return 1;
        }
        return buffer instanceof LongBuffer || buffer instanceof DoubleBuffer ? 3 : 2;
    }

    /** A read-only buffer's class extends the one that declares its fields. */
    private static Object fieldOf(Buffer buffer, String name) {
        Class<?> type = buffer.isReadOnly() ? buffer.getClass().getSuperclass() : buffer.getClass();
        return UNSAFE.getReference(buffer, UNSAFE.objectFieldOffset(type, name));
    }

    /** Null unless the buffer is an aligned view of an allocation that the launch uses with one size of element. */
    synchronized View viewOf(Buffer buffer) {
        Buffer owner = buffer;
        while (fieldOf(owner, "att") instanceof Buffer viewed && viewed.isDirect()) {
            owner = viewed;
        }
        if (!(owner instanceof MappedByteBuffer) || fieldOf(owner, "cleaner") == null
                || UNSAFE.getReference(owner, FILE) != null || UNSAFE.getReference(owner, SEGMENT) != null) {
            return null;
        }
        int shift = shiftOf(buffer);
        Memory memory = allocations.get(owner);
        if (memory == null) {
            memory = new Memory(owner, owner.capacity() >> shift, ARRAY_BY_SHIFT[shift], null, null);
            allocations.put(owner, memory);
        }
        long offset = UNSAFE.getLong(buffer, ADDRESS) - memory.address;
        boolean fits = memory.arrayClass == ARRAY_BY_SHIFT[shift] && offset % (1 << shift) == 0;
        return fits ? new View(memory, (int) (offset >> shift)) : null;
    }
}
