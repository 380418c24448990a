// MinHash signatures of documents by MurmurHash3, in the driver's stream.
// libraries: commons-codec
// threads: streams
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.MurmurHash3;

public class CodecMinHash {
    public static void main(String[] args) {
        int hashes = 64;
        int shingle = 12;
        byte[][] documents = new byte[Check.size(4, 100, 1400)][];
        Arrays.setAll(documents, i -> String.join(" ", Inputs.words(64, i)).getBytes(StandardCharsets.US_ASCII));
        int[] signatures = Repeated.time(() -> IntStream.range(0, documents.length * hashes).parallel().map(i -> {
            byte[] document = documents[i / hashes];
            int least = Integer.MAX_VALUE;
            for (int start = 0; start + shingle <= document.length; start++) {
                least = Math.min(least, MurmurHash3.hash32x86(document, start, shingle, i % hashes));
            }
            return least;
        }).toArray());
        Check.exact("signatures", signatures);
    }
}
