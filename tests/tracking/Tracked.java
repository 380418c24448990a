import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Each public method launches over the same data many times, and prints results that show what it read. */
public class Tracked {
    static final int LENGTH = 1 << 20;
    static final int LAUNCHES = 40;
    static Object garbage;

    static int[] sums(int[] data) {
        return IntStream.range(0, 64).parallel().map(part -> {
            int sum = 0;
            for (int i = part; i < data.length; i += 64) sum = 31 * sum + data[i];
            return sum;
        }).toArray();
    }

    static int[] sums(int[][] rows) {
        return IntStream.range(0, 64).parallel().map(part -> {
            int sum = 0;
            for (int i = part; i < rows.length; i += 64) for (int value : rows[i]) sum = 31 * sum + value;
            return sum;
        }).toArray();
    }

    static int[] sums(IntBuffer data) {
        return IntStream.range(0, 64).parallel().map(part -> {
            int sum = 0;
            for (int i = part; i < LENGTH; i += 64) sum = 31 * sum + data.get(i);
            return sum;
        }).toArray();
    }

    static void show(int[] sums) {
        Check.exact("sums", sums);
    }

    static int[][] rows() {
        int[][] rows = new int[LENGTH / 32][];
        Arrays.setAll(rows, i -> IntStream.range(i, i + 32).toArray());
        System.gc();
        return rows;
    }

    public static void arrayChangesALittle() {
        int[] data = IntStream.range(0, LENGTH).toArray();
        for (int i = 0; i < LAUNCHES; i++) {
            data[i * 20_011]++;
            show(sums(data));
        }
    }

    public static void rowsChangeALittle() {
        int[][] rows = rows();
        for (int i = 0; i < LAUNCHES; i++) {
            rows[i * 811][i % 32]++;
            show(sums(rows));
        }
    }

    public static void directBufferChangesALittle() {
        IntBuffer data = ByteBuffer.allocateDirect(4 * LENGTH).asIntBuffer();
        for (int i = 0; i < LAUNCHES; i++) {
            data.put(i * 20_011, i);
            show(sums(data));
        }
    }

    static void addSums(IntBuffer data, int[] totals) {
        IntStream.range(0, totals.length).parallel().forEach(part -> {
            for (int i = part; i < LENGTH; i += 64) totals[part] += data.get(i);
        });
    }

    /** The loop touches no array, so it is a residency scope too. */
    public static void directBufferIsReadInAQuietLoop() {
        IntBuffer data = ByteBuffer.allocateDirect(4 * LENGTH).asIntBuffer().put(IntStream.range(0, LENGTH).toArray());
        int[] totals = new int[64];
        for (int i = 0; i < LAUNCHES; i++) addSums(data, totals);
        show(totals);
    }

    public static void fileIsWrittenOnce() throws Exception {
        Path file = Files.write(Files.createTempFile(Path.of("/dev/shm"), "tracked", null), new byte[4 * LENGTH]);
        try (FileChannel reader = FileChannel.open(file)) {
            IntBuffer data = reader.map(FileChannel.MapMode.READ_ONLY, 0, reader.size()).asIntBuffer();
            for (int i = 0; i < LAUNCHES; i++) {
                if (i == LAUNCHES / 2) {
                    try (FileChannel writer = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                        writer.map(FileChannel.MapMode.READ_WRITE, 0, writer.size()).putInt(4 * 777, 5);
                    }
                    show(sums(data));
                    System.gc();
                    Thread.sleep(200);
                }
                show(sums(data));
            }
        } finally {
            Files.delete(file);
        }
    }

    /** The samples that tracking takes are the same each time, so only the faults can show that it does not pay. */
    public static void arrayIsRewritten() {
        int[] data = new int[LENGTH];
        for (int i = 0; i < LAUNCHES; i++) {
            Arrays.fill(data, 7);
            data[12_345] = i;
            show(sums(data));
        }
    }

    public static void objectsAreDropped() {
        int[] data = new int[LENGTH];
        int[][] rows = rows();
        for (int i = 0; i < 5; i++) {
            show(sums(data));
            show(sums(rows));
        }
        WeakReference<?>[] dropped = {new WeakReference<>(data), new WeakReference<>(rows), new WeakReference<>(rows[9])};
        data = null;
        rows = null;
        System.gc();
        Check.exact("alive", Arrays.stream(dropped).filter(reference -> reference.get() != null).count());
    }

    static int[] sumsInTurn(int[]... rows) {
        int[] sums = new int[64];
        for (int i = 0; i < rows.length; i++) {
            for (int k = 0; k < rows[i].length; k++) {
                int part = (rows.length == 1 ? k : i) % 64;
                sums[part] = 31 * sums[part] + rows[i][k];
            }
        }
        return sums;
    }

    /** Arrays of one size take each other's places in the heap, while other threads launch over theirs. */
    static void churn(int seed, int[][] shared, AtomicInteger wrong) {
        Random random = new Random(seed);
        int[] data = null;
        int[][] rows = new int[300][];
        Arrays.setAll(rows, i -> random.ints(i % 40).toArray());
        for (int i = 0; i < Integer.getInteger("steps", 300); i++) {
            switch (data == null ? 0 : random.nextInt(8)) {
                case 0 -> data = random.ints(20_000).toArray();
                case 1 -> data[random.nextInt(data.length)]++;
                case 2 -> rows[random.nextInt(rows.length)] = random.ints(5).toArray();
                case 3 -> Arrays.fill(rows[random.nextInt(rows.length)], i);
                case 4 -> garbage = new long[random.nextInt(200_000)];
                default -> { }
            }
            if (random.nextInt(150) == 0) System.gc();
            boolean agrees = Arrays.equals(sums(data), sumsInTurn(data)) && Arrays.equals(sums(rows), sumsInTurn(rows))
                    && Arrays.equals(sums(shared), sumsInTurn(shared));
            wrong.addAndGet(agrees ? 0 : 1);
        }
    }

    public static void threadsAndCollections() throws InterruptedException {
        int[][] shared = new int[700][];
        Arrays.setAll(shared, i -> IntStream.range(i, i + 9).toArray());
        AtomicInteger wrong = new AtomicInteger();
        Thread[] threads = new Thread[4];
        Arrays.setAll(threads, i -> new Thread(() -> churn(i, shared, wrong)));
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
        Check.exact("wrong", wrong.get());
    }

    public static void main(String[] args) throws Exception {
        Tracked.class.getMethod(System.getProperty("variant")).invoke(null);
    }
}
