import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** Loops that run for long enough to be found by sampling. The arguments choose among them. */
public class Hot {
    private static final int N = 384;
    private static final float[] LEFT = new float[N * N];
    private static final float[] RIGHT = new float[N * N];

    static void product(float[] result, int from, int to) {
        for (int i = from; i < to; i++) {
            for (int j = 0; j < N; j++) {
                float sum = 0;
                for (int k = 0; k < N; k++) {
                    sum += LEFT[i * N + k] * RIGHT[k * N + j];
                }
                result[i * N + j] = sum;
            }
        }
    }

    static void recurrence(float[] values) {
        for (int round = 0; round < 20; round++) {
            for (int i = 1; i < values.length; i++) {
                values[i] = values[i - 1] * values[i / 2] + 0.1f;
            }
        }
    }

    /** It is called once, so it can only gain by moving part-way. */
    static void once(float[] result) {
        for (int i = 0; i < result.length; i++) {
            float x = i * 1e-6f;
            for (int k = 0; k < 6000; k++) {
                x = x * x * 0.5f + 0.3f;
            }
            result[i] = x + i;
        }
    }

    static void tasks(float[] result) throws InterruptedException {
        ExecutorService pool = Executors.newFixedThreadPool(3);
        for (int round = 0; round < 40; round++) {
            pool.invokeAll(IntStream.range(0, 3).<Callable<Object>>mapToObj(
                    part -> Executors.callable(() -> product(result, part * N / 3, (part + 1) * N / 3))).toList());
        }
        pool.shutdown();
    }

    /** No item can compile, but the loop in each can. */
    static void lockedItems(float[] result) {
        StringBuffer progress = new StringBuffer();
        IntStream.range(0, 240).parallel().forEach(part -> {
            product(result, part % 4 * N / 4, (part % 4 + 1) * N / 4);
            progress.append('.');
        });
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < N * N; i++) {
            LEFT[i] = i % 7 * 0.3f;
            RIGHT[i] = i % 5 * 0.7f;
        }
        for (String choice : args) {
            float[] result = new float[N * N];
            int rounds = choice.equals("product") ? 40 : choice.equals("recurrence") ? 120 : 1;
            for (int round = 0; round < rounds; round++) {
                switch (choice) {
                    case "product" -> product(result, 0, N);
                    case "recurrence" -> recurrence(result);
                    case "once" -> once(result);
                    case "tasks" -> tasks(result);
                    default -> lockedItems(result);
                }
                System.out.println(choice + " " + Arrays.hashCode(result));
            }
        }
    }
}
