package java.util.stream;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.LongBuffer;
import java.nio.MappedByteBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import jdk.internal.misc.Unsafe;

/**
 * Shows a kernel the native memory of one launch as arrays. Views of the same memory with one size of element share an
 * array, so they alias as arrays do; src/memory/native.c looks for other overlaps.
 */
final class BromoDirect {
    private static final Unsafe UNSAFE = BromoClasses.UNSAFE;
    private static final long ADDRESS = UNSAFE.objectFieldOffset(Buffer.class, "address");
    private static final long SEGMENT = UNSAFE.objectFieldOffset(Buffer.class, "segment");
    private static final long FILE = UNSAFE.objectFieldOffset(MappedByteBuffer.class, "fd");
    private static final Class<?>[] ARRAY_BY_SHIFT = {byte[].class, short[].class, int[].class, long[].class};

    private final Map<List<Object>, Memory> memories = new HashMap<>();
    private final ArrayList<BromoSession> held = new ArrayList<>();

    /** Where a buffer's elements lie. To a kernel, {@code memory} is an array. */
    static final class View {
        final Object memory;
        final int first;

        View(Memory memory, int first) {
            this.memory = memory;
            this.first = first;
        }
    }

    /** Some native memory, as an array. */
    static final class Memory {
        final long address;
        final int length;
        final Class<?> arrayClass;
        final int flags;
        /** These four are for an accelerator's buffer. */
        BromoStore home;
        int kept;
        volatile boolean isOnDevice;
        private IntConsumer states;
        /** Null unless it is a segment's. */
        private final Object session;
        /** It keeps the memory allocated. */
        private final Object owner;

        Memory(Object owner, long address, long bytes, int shift, int flags, Object session) {
            this.owner = owner;
            this.address = address;
            this.flags = flags;
            this.session = session;
            length = (int) Math.min(Math.max(bytes, 0) >> shift, Integer.MAX_VALUE);
            arrayClass = ARRAY_BY_SHIFT[shift];
        }

        Memory(Buffer owner, int length, Class<?> arrayClass, BromoStore home, IntConsumer states) {
            this.owner = owner;
            this.length = length;
            this.arrayClass = arrayClass;
            this.home = home;
            this.states = states;
            address = UNSAFE.getLong(this.owner, ADDRESS);
            flags = 0;
            session = null;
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

    /** What the made-up field at this offset holds (src/heap/views.h). Null if the JDK's segments are not known. */
    synchronized Object viewOf(Object holder, long offset) {
        int shift = (int) ~offset & BromoLayout.VIEW_PART_MASK;
        int kind = (int) ~offset >> BromoLayout.VIEW_KIND_AT & BromoLayout.VIEW_PART_MASK;
        long origin = ~offset >> BromoLayout.VIEW_ORIGIN_AT;
        if (kind == BromoLayout.VIEW_OF_BUFFER) {
            return viewOf((Buffer) holder);
        }
        if (kind == BromoLayout.VIEW_OF_ADDRESS) {
            return new Memory(holder, origin, Long.MAX_VALUE, shift,
                    BromoLayout.NATIVE_FOREIGN | BromoLayout.NATIVE_RAW, null);
        }
        return !BromoSession.isKnown() ? null : intern(new Memory(holder, BromoSession.addressOf(holder) + origin,
                BromoSession.sizeOf(holder) - origin, shift, BromoLayout.NATIVE_FOREIGN, BromoSession.of(holder)));
    }

    private View viewOf(Buffer buffer) {
        Buffer owner = buffer;
        while (fieldOf(owner, "att") instanceof Buffer viewed && viewed.isDirect()) {
            owner = viewed;
        }
        Object segment = UNSAFE.getReference(buffer, SEGMENT);
        if (!(owner instanceof MappedByteBuffer) || segment != null && !BromoSession.isKnown()) {
            return null;
        }
        boolean isAllocated = fieldOf(owner, "cleaner") != null && UNSAFE.getReference(owner, FILE) == null;
        int shift = shiftOf(buffer);
        long start = UNSAFE.getLong(owner, ADDRESS);
        long offset = UNSAFE.getLong(buffer, ADDRESS) - start;
        long skipped = offset % (1 << shift);
        Memory memory = new Memory(owner, start + skipped, owner.capacity() - skipped, shift,
                isAllocated ? 0 : BromoLayout.NATIVE_FOREIGN, segment != null ? BromoSession.of(segment) : null);
        return new View(intern(memory), (int) (offset >> shift));
    }

    private Memory intern(Memory memory) {
        Memory known = memories.putIfAbsent(
                Arrays.asList(memory.address, memory.length, memory.arrayClass, memory.flags, memory.session), memory);
        return known != null ? known : memory;
    }

    /** Gives the memory's NATIVE flags. Unless it is inaccessible, it stays allocated until {@link #release}. */
    int hold(Memory memory) {
        if (memory.session == null) {
            return memory.flags;
        }
        BromoSession guard = BromoSession.guardOf(memory.session);
        if (guard != null && !held.contains(guard)) {
            held.ensureCapacity(held.size() + 1);
            if (!guard.enter(memory.session)) {
                return BromoLayout.NATIVE_INACCESSIBLE;
            }
            held.add(guard);
        }
        return memory.flags | BromoSession.flagsOf(memory.session);
    }

    void release() {
        while (!held.isEmpty()) {
            held.remove(held.size() - 1).leave();
        }
    }
}
