// Thread-local working storage, volatile fields that stay the same, strings that items build, and checksums.
// offload: required
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

public class BesideArithmetic {
    static final class Workspace {
        double[] row = new double[100];
        double scale;
    }

    static final int N = 3001;
    static final ThreadLocal<Random> GENERATOR = ThreadLocal.withInitial(Random::new);
    static final ThreadLocal<Workspace> WORKSPACE = ThreadLocal.withInitial(Workspace::new);
    static final AtomicReference<int[]> WEIGHTS = new AtomicReference<>(new int[] {3, 5, 7});
    static volatile boolean cancelled;

    static double smooth(int i) {
        Workspace own = WORKSPACE.get();
        own.scale = 1.0 / (i + 1);
        for (int k = 0; k <= i % 100; k++) {
            own.row[k] = k * own.scale + (k > 0 ? own.row[k - 1] : 0);
        }
        return own.row[i % 100 / 2];
    }

    static int firstWord(String algorithm, MessageDigest digest, int i) {
        digest.update((byte) algorithm.length());
        byte[] hash = digest.digest(new byte[] {(byte) i, (byte) (i >> 8)});
        return hash[0] << 8 ^ hash[hash.length - 1];
    }

    static int sha(int i) {
        try {
            return firstWord("sha", MessageDigest.getInstance("SHA-256"), i);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    static int md5(int i) {
        try {
            return firstWord("md", MessageDigest.getInstance("md5"), i);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    static void text() {
        Check.exact("palindromes", IntStream.range(0, N).parallel().filter(i -> {
            String digits = Integer.toString(i * 7);
            return new StringBuilder(digits).reverse().toString().equals(digits);
        }).toArray());
        Check.exact("joined", IntStream.range(0, N).parallel().mapToObj(i -> "n" + i + ':' + (i % 2 == 0) + -3L * i)
                .toList().hashCode());
        String word = "abracadabra";
        Check.exact("often", IntStream.range(0, N).parallel()
                .map(i -> i % 2 == 0 ? (word.substring(i % 11) + i).hashCode() : word.toCharArray()[i % 11]).sum());
    }

    public static void main(String[] args) {
        Check.exact("reseeded", IntStream.range(0, N).parallel().mapToLong(i -> {
            Random random = GENERATOR.get();
            random.setSeed(i);
            return random.nextLong();
        }).toArray());
        Check.exact("workspace", IntStream.range(0, N).parallel().mapToDouble(i -> smooth(i)).toArray());
        for (int round = 0; round < 3; round++) {
            Check.exact("volatile", IntStream.range(0, N).parallel()
                    .map(i -> cancelled ? 0 : WEIGHTS.get()[i % 3]).sum());
            WEIGHTS.set(new int[] {round, 1, 2});
            cancelled = round == 1;
        }
        text();
        byte[] bytes = "The quick brown fox".getBytes(StandardCharsets.US_ASCII);
        Check.exact("crc", IntStream.range(0, N).parallel().mapToLong(i -> {
            CRC32 crc = new CRC32();
            crc.update(i);
            crc.update(bytes, i % 5, 9);
            return crc.getValue();
        }).toArray());
        Check.exact("first digests", sha(0) + " " + md5(0));
        Check.exact("sha", IntStream.range(0, N).parallel().map(i -> sha(i)).toArray());
        Check.exact("md5", IntStream.range(0, N).parallel().map(i -> md5(i)).toArray());
    }
}
