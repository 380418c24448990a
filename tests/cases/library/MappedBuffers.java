// Reads of mapped files through buffers: typed views, odd positions, both byte orders, and several mappings at once.
// offload: required
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public class MappedBuffers {
    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, 203).parallel().mapToLong(body).toArray());
    }

    public static void main(String[] args) throws IOException {
        byte[] contents = new byte[20_000];
        new Random(1).nextBytes(contents);
        Path file = Files.write(Files.createTempFile("mapped", null), contents);
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer all = channel.map(FileChannel.MapMode.READ_ONLY, 0, contents.length);
            ByteBuffer odd = channel.map(FileChannel.MapMode.READ_ONLY, 4099, 9000).order(ByteOrder.LITTLE_ENDIAN);
            FloatBuffer floats = all.slice(8, 4000).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
            ShortBuffer shorts = odd.asShortBuffer();
            DoubleBuffer doubles = all.slice(3, 8000).asDoubleBuffer();
            each("bytes", i -> all.get(3 * i) + all.getInt(i) + odd.getLong(5 * i));
            each("views", i -> Float.floatToIntBits(floats.get(i)) + shorts.get(7 * i) + all.get(i)
                    + Double.doubleToLongBits(doubles.get(i)));
            ByteBuffer[] rows = new ByteBuffer[5];
            for (int i = 0; i < rows.length; i++) {
                rows[i] = channel.map(FileChannel.MapMode.READ_ONLY, 1000L * i, 1000);
            }
            each("rows", i -> rows[i % 5].getChar(i));
        } finally {
            Files.delete(file);
        }
    }
}
