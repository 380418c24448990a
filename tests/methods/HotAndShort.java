import dev.bromo.Offload;

/** One method that is worth a device, one that is not, and one call that is long enough to wait for its kernels. */
public class HotAndShort {
    @Offload
    static void hot(float[] values) {
        for (int i = 0; i < values.length; i++) {
            for (int k = 0; k < 200; k++) {
                values[i] = values[i] * 0.5f + k;
            }
        }
    }

    @Offload
    static void brief(int[] values) {
        for (int i = 0; i < values.length; i++) {
            values[i]++;
        }
    }

    @Offload
    static void once(float[] values, int steps) {
        for (int i = 0; i < values.length; i++) {
            for (int k = 0; k < steps; k++) {
                values[i] = values[i] * 0.5f + k;
            }
        }
    }

    public static void main(String[] args) {
        float[] values = new float[20_000];
        for (long start = System.nanoTime(); System.nanoTime() - start < 2e9;) {
            hot(values);
        }
        int[] few = new int[8];
        for (int i = 0; i < 100_000; i++) {
            brief(few);
        }
        once(new float[100_000], 30_000);
        System.out.println(few[7]);
    }
}
