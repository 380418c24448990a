// What the library throws, and what only the JVM can do, come out as on the JVM.
// offload: optional
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntToLongFunction;
import java.util.logging.Filter;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

public class LibraryFallbacks {
    static void each(String name, IntToLongFunction body) {
        try {
            Check.exact(name, IntStream.range(0, 203).parallel().mapToLong(body).toArray());
        } catch (RuntimeException e) {
            Check.exact(name, e.getClass().getName());
        }
    }

    static long depth(int n) {
        return n == 0 ? 0 : 1 + depth(n - 1) * 3;
    }

    static void buffers() throws IOException {
        ByteBuffer heap = ByteBuffer.allocate(205);
        ByteBuffer direct = ByteBuffer.allocateDirect(1000);
        ByteBuffer part = direct.slice(8, 205);
        each("heapBounds", i -> heap.getInt(i));
        each("directBounds", i -> part.getInt(i));
        each("readOnly", i -> i == 7 ? heap.asReadOnlyBuffer().put(0, (byte) 1).get(0) : 0);
        IntBuffer ints = direct.asIntBuffer();
        each("twoSizes", i -> ints.put(i, i).get(i) + direct.get(4 * i + 3));
        IntBuffer misaligned = direct.slice(1, 900).asIntBuffer();
        each("misaligned", i -> misaligned.get(i));
        each("ownView", i -> direct.slice(i, 8).getInt(1));
        Path file = Files.createTempFile("mapped", null);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer first = channel.map(FileChannel.MapMode.READ_WRITE, 0, 203);
            ByteBuffer second = channel.map(FileChannel.MapMode.READ_WRITE, 0, 203);
            each("mappedTwice", i -> first.put(i, (byte) i).capacity() + second.get(i));
        }
    }

    static void logging() {
        Logger log = Logger.getLogger("counted");
        AtomicInteger records = new AtomicInteger();
        Filter counter = record -> records.incrementAndGet() < 0;
        log.setFilter(counter);
        for (Level level : List.of(Level.INFO, Level.FINE, Level.OFF)) {
            log.setLevel(level);
            each("logged", i -> {
                log.fine("an item");
                return i;
            });
            Check.exact("records", records);
        }
    }

    /** On the JVM, such a stream asks for an array for each part, since their sizes are not known. */
    static void arraysOfAnIteration() {
        for (int round = 0; round < 9; round++) {
            int n = round % 3 == 0 ? 61 : 3000;
            Object[] texts = IntStream.iterate(0, i -> i + 1).parallel().limit(n)
                    .mapToObj(i -> String.format("%d", i)).toArray();
            Object[] lists = IntStream.iterate(0, i -> i + 1).parallel().limit(n).mapToObj(List::of).toArray();
            Check.exact("iteration", Arrays.hashCode(texts) + " " + Arrays.hashCode(lists));
        }
    }

    public static void main(String[] args) throws IOException {
        arraysOfAnIteration();
        buffers();
        logging();
        each("deepRecursion", i -> depth(i * 10));
        each("hugeRange", i -> LongStream.range(i == 5 ? Long.MIN_VALUE : 0, Long.MAX_VALUE).findFirst().orElse(1));
        each("sortRange", i -> {
            int[] values = new int[200];
            Arrays.sort(values, 0, i);
            return values[0];
        });
        each("listBounds", i -> List.of(1, 2, 3).get(i / 60));
        each("bound", i -> new Random(i).nextInt(202 - i));
        each("boxIdentity", i -> Integer.valueOf(i - 100) == Integer.valueOf(27) ? 1 : 0);
        each("text", i -> ("item " + i).length());
    }
}
