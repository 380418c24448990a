import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** Each item fills a temporary array. Prints a hash, and then the peak resident size in megabytes. */
public final class Scratch {
    private Scratch() {}

    private static long chain(int seed, int length) {
        long[] links = new long[length];
        links[0] = seed;
        for (int k = 1; k < length; k++) {
            links[k] = links[k - 1] * 31 + links[k / 2];
        }
        return links[length - 1];
    }

    public static void main(String[] args) throws IOException {
        int length = Integer.getInteger("length");
        long[] out = new long[256];
        for (int round = 0; round < 2; round++) {
            IntStream.range(0, out.length).parallel().forEach(i -> out[i] += chain(i, length));
        }
        System.out.println(java.util.Arrays.hashCode(out));
        String status = Files.readString(Path.of("/proc/self/status"));
        System.out.println(Long.parseLong(status.replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1")) >> 10);
    }
}
