// Reads far into a mapping of a sparse file of 9 GB: by an index of wide elements, and from a fixed offset.
// offload: required
// since: 21
// preview: 21
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

public class HugeSegments {
    static final int COUNT = 1000;

    static void read(MemorySegment all, long start) {
        for (int i = 0; i < 2 * COUNT; i++) {
            all.set(JAVA_INT, start + 4L * i, (int) (start >> 20) * i + 1);
        }
        int first = (int) (start / 8);
        Check.exact("indexed", IntStream.range(0, COUNT).parallel()
                .mapToLong(i -> all.getAtIndex(JAVA_LONG, first + i)).toArray());
        Check.exact("fromOffset", IntStream.range(0, COUNT).parallel()
                .map(i -> all.get(JAVA_BYTE, start + i) + all.get(JAVA_INT, start + 4L * i)).toArray());
        Check.exact("byRange", LongStream.range(start, start + COUNT).parallel()
                .map(at -> all.get(JAVA_BYTE, at)).toArray());
    }

    public static void main(String[] args) throws IOException {
        try (Arena arena = Arena.ofShared(); FileChannel channel = FileChannel.open(Files.createTempFile("huge", null),
                StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MemorySegment all = channel.map(FileChannel.MapMode.READ_WRITE, 0, 9L << 30, arena);
            read(all, 3L << 30);
            read(all, (9L << 30) - 8 * COUNT);
        }
    }
}
