// What a segment forbids, and the uses that only the JVM can run, come out as on the JVM.
// offload: optional
// since: 21
// preview: 21
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public class SegmentRules {
    static final int COUNT = 203;
    static final ValueLayout.OfInt WIDE = JAVA_INT.withByteAlignment(8);

    static void each(String name, IntToLongFunction body) {
        try {
            Check.exact(name, IntStream.range(0, COUNT).parallel().mapToLong(body).toArray());
        } catch (RuntimeException e) {
            Check.exact(name, e.getClass().getName());
        }
    }

    static MemorySegment counting(Arena arena) {
        MemorySegment segment = arena.allocate(4 * COUNT, 8);
        for (int i = 0; i < 4 * COUNT; i++) {
            segment.set(JAVA_BYTE, i, (byte) i);
        }
        return segment;
    }

    static int put(MemorySegment segment, int index, int value) {
        segment.setAtIndex(JAVA_INT, index, value);
        return value;
    }

    static void accesses(MemorySegment s) {
        each("past", i -> s.get(JAVA_INT_UNALIGNED, 4L * i + 1));
        each("before", i -> s.getAtIndex(JAVA_INT, i - 1));
        each("farPast", i -> s.get(JAVA_BYTE, i + (1L << 32)));
        each("wraps", i -> s.get(JAVA_INT, (i + (1 << 30)) * 4));
        each("pastSlice", i -> s.asSlice(i, 8).get(JAVA_INT_UNALIGNED, i == 100 ? 5 : 4));
        each("misaligned", i -> s.get(JAVA_INT, i == 100 ? 2 : 4));
        MemorySegment odd = s.asSlice(1);
        each("oddStart", i -> odd.getAtIndex(JAVA_INT, i / 2));
        each("oddTwice", i -> odd.get(JAVA_INT, 3 + i / 2 * 4));
        each("wide", i -> s.get(WIDE, 4L * i));
        each("wideIndex", i -> s.getAtIndex(WIDE, 0));
        MemorySegment readOnly = s.asReadOnly();
        each("readOnly", i -> put(readOnly, i, i));
        MemorySegment bytes = MemorySegment.ofArray(new byte[4 * COUNT]);
        each("heapAlignment", i -> bytes.getAtIndex(JAVA_INT, i));
        MemorySegment[] mixed = {s, bytes};
        each("mixed", i -> mixed[i % 2].get(JAVA_BYTE, i) + mixed[1 - i % 2].get(JAVA_BYTE, i));
        MemorySegment shifted = s.asSlice(4);
        each("overlap", i -> i % 2 == 0 && i < 200 ? put(s, i + 1, -i) + shifted.getAtIndex(JAVA_INT, i) : 0);
    }

    static void arenas() throws InterruptedException {
        Arena arena = Arena.ofShared();
        MemorySegment s = counting(arena);
        ByteBuffer buffer = s.asByteBuffer();
        for (int round = 0; round < 2; round++) {
            each("segment", i -> s.getAtIndex(JAVA_INT, i));
            each("unused", i -> s.getAtIndex(JAVA_INT, i) * 0);
            each("buffer", i -> buffer.get(i));
            if (round == 0) {
                arena.close();
            }
        }
        MemorySegment[] others = new MemorySegment[1];
        Thread owner = new Thread(() -> others[0] = counting(Arena.ofConfined()));
        owner.start();
        owner.join();
        each("confined", i -> others[0].get(JAVA_BYTE, i));
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        accesses(counting(Arena.ofAuto()));
        arenas();
        try (Arena arena = Arena.ofShared(); FileChannel channel = FileChannel.open(Files.createTempFile("mapped", null),
                StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MemorySegment first = channel.map(FileChannel.MapMode.READ_WRITE, 0, 8 * COUNT, arena);
            MemorySegment second = channel.map(FileChannel.MapMode.READ_WRITE, 0, 8 * COUNT, arena);
            each("mappedTwice", i -> put(first, 2 * i, i) + second.getAtIndex(JAVA_LONG, i));
        }
    }
}
