// Searches for the best element: which of equals wins, and keys that are read through the best index.
// offload: required
// methods: SequentialPicks::lastMax,SequentialPicks::lastMin,SequentialPicks::lastInt,SequentialPicks::lastLong,SequentialPicks::lastValue
// methods: SequentialPicks::firstByIndex,SequentialPicks::lastByIndex,SequentialPicks::inColumn,SequentialPicks::both
import java.util.Arrays;
import java.util.Random;

public class SequentialPicks {
    static int lastMax(double[] a, double best) {
        int at = -1;
        for (int i = 0; i < a.length; i++) {
            if (a[i] >= best) {
                best = a[i];
                at = i;
            }
        }
        return at;
    }

    static long lastMin(float[] a) {
        float best = a[0];
        int at = 0;
        for (int i = a.length - 1; i > 0; i--) {
            if (a[i] <= best) {
                best = a[i];
                at = i;
            }
        }
        return (long) Float.floatToIntBits(best) << 32 | at;
    }

    static int lastInt(int[] a, int best) {
        int at = -1;
        for (int i = 0; i < a.length; i++) {
            if (a[i] >= best) {
                best = a[i];
                at = i;
            }
        }
        return at;
    }

    static int lastLong(int[] a) {
        long best = Long.MAX_VALUE;
        int at = -1;
        for (int i = 0; i < a.length; i++) {
            if (best >= a[i] * 3L) {
                best = a[i] * 3L;
                at = i;
            }
        }
        return at;
    }

    /** The last zero gives the sign. */
    static double lastValue(double[] a, double best) {
        for (double x : a) {
            if (x >= best) best = x;
        }
        return best;
    }

    static int firstByIndex(double[] a) {
        int best = 0;
        for (int i = 1; i < a.length; i++) {
            if (a[i] > a[best]) best = i;
        }
        return best;
    }

    static int lastByIndex(int[] a) {
        int best = 0;
        for (int i = 1; i < a.length; i++) {
            if (a[i] <= a[best]) best = i;
        }
        return best;
    }

    static int inColumn(double[][] rows, int column) {
        int best = 0;
        for (int i = 1; i < rows.length; i++) {
            if (Math.abs(rows[i][column]) >= Math.abs(rows[best][column])) best = i;
        }
        return best;
    }

    static long both(int[] a) {
        int low = a[0], high = a[0], firstLow = 0, lastHigh = 0;
        for (int i = 0; i < a.length; i++) {
            int x = a[i];
            if (x >= high) {
                high = x;
                lastHigh = i;
            }
            if (x < low) {
                low = x;
                firstLow = i;
            }
        }
        return (long) firstLow << 32 | lastHigh;
    }

    public static void main(String[] args) {
        double[][] choices = {{-0.0, 0.0, -1}, {0.0, -0.0, Double.NaN}, {1, 2, 3, Double.NaN}, {Double.NaN}, {0}};
        Random random = new Random(1);
        for (int n : new int[] {300, 70_001}) {
            for (double[] choice : choices) {
                double[] a = random.ints(n, 0, choice.length).mapToDouble(i -> choice[i]).toArray();
                int[] whole = Arrays.stream(a).mapToInt(x -> (int) x).toArray();
                float[] narrow = new float[n];
                for (int i = 0; i < n; i++) narrow[i] = (float) a[i];
                for (double first : new double[] {Double.NEGATIVE_INFINITY, 0.0, -0.0, 3, 4, Double.NaN}) {
                    Check.exact("from " + first, lastMax(a, first) + " " + lastValue(a, first) + " " + lastInt(whole, (int) first));
                }
                Check.exact("lastMin", lastMin(narrow));
                Check.exact("whole", lastLong(whole) + " " + lastByIndex(whole) + " " + both(whole));
                Check.exact("firstByIndex", firstByIndex(a));
                Check.exact("inColumn", inColumn(Arrays.stream(a).limit(900).mapToObj(x -> new double[] {0, x}).toArray(double[][]::new), 1));
            }
        }
    }
}
