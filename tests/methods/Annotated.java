import dev.bromo.Offload;
import java.util.Arrays;

/** Methods that are chosen by annotation or by name. Prints the sum of their results. */
public class Annotated {
    private final int scale = 3;

    @Offload
    static int total(int[] values) {
        int total = 0;
        for (int value : values) {
            total += value;
        }
        return total;
    }

    @Offload
    long total(long[] values, char first) {
        long total = first;
        for (long value : values) {
            total += scale * value;
        }
        return total;
    }

    static final class Inner {
        static void fill(int[] values) {
            for (int i = 0; i < values.length; i++) {
                values[i] = i;
            }
        }

        static void accumulate(int[] values) {
            for (int i = 1; i < values.length; i++) {
                values[i] =
                        values[i - 1] + 1;
            }
        }

        /** Only the inner loop is parallel. */
        static void descend(int[][] rows) {
            for (int i = 1; i < rows.length; i++) {
                for (int j = 1; j < rows[i].length; j++) {
                    rows[i][j] = rows[i - 1][j - 1] + j;
                }
            }
        }

        static void chatty(int[] values) {
            for (int step = 0; step < 3; step++) {
                for (int i = 0; i < values.length; i++) {
                    values[i] += step - 1;
                }
                if (values[5] == 5) {
                    System.out.print("");
                }
            }
        }

        static double ordered(double[] values) {
            double sum = 0;
            for (double value : values) {
                sum += value;
            }
            return sum;
        }
    }

    public static void main(String[] args) {
        int[] values = new int[1000];
        int[][] rows = new int[50][50];
        double[] halves = new double[1000];
        Arrays.fill(halves, 0.5);
        Inner.fill(values);
        Inner.accumulate(values);
        Inner.descend(rows);
        Inner.chatty(values);
        System.out.println(total(values) + new Annotated().total(new long[] {1, 2, 3}, 'a') + rows[49][49]
                + Inner.ordered(halves));
    }
}
