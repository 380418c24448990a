// Compresses text with LZMA2.
// libraries: xz
// threads: sequential
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

public class XzCompress {
    static byte[] compress(byte[] bytes) {
        var compressed = new ByteArrayOutputStream();
        try (var stream = new XZOutputStream(compressed, new LZMA2Options())) {
            stream.write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return compressed.toByteArray();
    }

    public static void main(String[] args) {
        String[] vocabulary = Inputs.words(5000, 1);
        var text = new StringBuilder();
        new Random(2).ints(Check.size(500, 10_000, 36_000), 0, vocabulary.length)
                .forEach(word -> text.append(vocabulary[word]).append(' '));
        byte[] bytes = text.toString().getBytes(StandardCharsets.US_ASCII);
        Check.exact("compressed", Repeated.time(() -> compress(bytes)));
    }
}
