import java.util.Arrays;
import java.util.stream.IntStream;

/** Few items with long sums, which teams of threads share. The last block of threads is not full. */
public final class Teams {
    private static final int ITEMS = 37;
    private static final int TERMS = 1003;

    private Teams() {}

    private static double term(int item, int k) {
        return Math.sqrt(item + k + 1.0) / (k + 3.0) / Math.sqrt(k + 0.5);
    }

    public static void main(String[] args) {
        double[] sums = new double[ITEMS];
        IntStream.range(0, ITEMS).parallel().forEach(i -> {
            double sum = sums[i];
            for (int k = 0; k < TERMS; k++) {
                if (k != i) {
                    sum += term(i, k);
                }
            }
            sums[i] = sum;
        });
        System.out.println(Arrays.toString(sums));
        // Teams part ways: they go round different numbers of times.
        IntStream.range(0, ITEMS).parallel().forEach(i -> {
            double sum = sums[i];
            for (int k = i * 20; k < TERMS; k++) {
                sum += term(i, k);
            }
            sums[i] = sum;
        });
        System.out.println(Arrays.toString(sums));
        // One thread of a team faults, and the JVM takes that item.
        int[] places = new int[TERMS];
        places[500] = 1;
        IntStream.range(0, ITEMS).parallel().forEach(i -> {
            double sum = 0;
            try {
                for (int k = 0; k < TERMS; k++) {
                    sum += term(i, k) * (1000 / (i - 7 * places[k] - 1 | places[k] - 1));
                }
            } catch (ArithmeticException e) {
                sum = -1;
            }
            sums[i] += sum;
        });
        System.out.println(Arrays.toString(sums));
    }
}
