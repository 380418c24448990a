import dev.bromo.Offload;
import java.util.Arrays;

/** A long call in place, during which the collector runs and moves its arrays. */
public class Collected {
    private static volatile boolean done;

    @Offload
    static long count(int[][] rows, int steps) {
        long total = 0;
        for (int step = 0; step < steps; step++) {
            for (int[] row : rows) {
                for (int j = 0; j < row.length; j++) {
                    row[j] += step & j;
                    total += row[j];
                }
            }
        }
        return total;
    }

    public static void main(String[] args) throws InterruptedException {
        int[][] rows = new int[200][1000];
        count(rows, 1);
        Thread collector = new Thread(() -> {
            while (!done) {
                Arrays.fill(new long[1 << 18], 1);
            }
        });
        collector.start();
        long total = count(rows, 4000);
        done = true;
        collector.join();
        System.out.println(total + " " + Arrays.deepHashCode(rows));
    }
}
