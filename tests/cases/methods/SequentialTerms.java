// Loops that do much for each element, and then a little that must keep its order.
// offload: required
// methods: SequentialTerms::sum,SequentialTerms::smooth,SequentialTerms::keepGood,SequentialTerms::scatter
// methods: SequentialTerms::pairs,SequentialTerms::nearest,SequentialTerms::spread
import java.util.Random;

public class SequentialTerms {
    static double weigh(double x) {
        double sum = 0;
        for (int k = 1; k < 60; k++) sum += x / (k + x * x);
        return sum;
    }

    static double sum(double[] values, int from, int to) {
        double sum = 0;
        for (int i = from; i < to; i++) sum += weigh(values[i]);
        return sum;
    }

    static void smooth(double[] values, float[] out) {
        float level = 0;
        for (int i = 0; i < values.length; i++) {
            level = 0.9f * level + (float) weigh(values[i]);
            out[i] = level;
        }
    }

    static int keepGood(double[] values, int[] kept) {
        int count = 0;
        for (int i = 0; i < values.length; i++) {
            if (weigh(values[i]) > 1) kept[count++] = i;
        }
        return count;
    }

    static void scatter(double[] values, int[] places, double[] out) {
        for (int i = 0; i < values.length; i++) out[places[i]] += weigh(values[i]);
    }

    static double pairs(double[] values, int count) {
        double sum = 0;
        for (int i = 0; i < count; i++) {
            for (int j = i + 1; j < count; j++) sum += weigh(values[i] - values[j]);
        }
        return sum;
    }

    /** Keeps the least few in order. */
    static void nearest(double[] values, double[] least) {
        for (double value : values) {
            double distance = weigh(value);
            for (int k = 0; k < least.length; k++) {
                double held = least[k];
                least[k] = Math.min(held, distance);
                distance = Math.max(held, distance);
            }
        }
    }

    /** Each term needs an array of its own. */
    static double spread(double[] values) {
        double sum = 0;
        for (int i = 0; i < values.length; i++) {
            double[] powers = new double[40];
            powers[0] = values[i];
            for (int k = 1; k < 40; k++) powers[k] = powers[k - 1] * 0.5 + powers[k / 2];
            sum += powers[i % 40];
        }
        return sum;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        for (int size : new int[] {900, 40, Check.size(5000, 70_000, 700_000)}) {
            double[] values = random.doubles(size, -3, 3).toArray();
            Check.exact("sum", new double[] {sum(values, 0, size), sum(values, size / 3, size)});
            float[] levels = new float[size];
            smooth(values, levels);
            Check.exact("smooth", levels);
            int[] kept = new int[size];
            Check.exact("count", keepGood(values, kept));
            Check.exact("kept", kept);
            double[] bins = new double[17];
            scatter(values, random.ints(size, 0, 17).toArray(), bins);
            Check.exact("scatter", bins);
            Check.exact("pairs", pairs(values, Math.min(size, 700)));
            double[] least = {9, 9, 9};
            nearest(values, least);
            Check.exact("nearest", least);
            Check.exact("spread", spread(values));
        }
    }
}
