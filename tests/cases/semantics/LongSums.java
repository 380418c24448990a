// Products whose sums are longer than the cache holds, so that they run in blocks and must keep their order.
// offload: required
import java.util.stream.IntStream;

public class LongSums {
    public static void main(String[] args) {
        for (int[] size : new int[][] {{70, 67, 8200}, {300, 33, 10_240}, {5, 130, 100}}) {
            int rows = size[0], columns = size[1], depth = size[2];
            float[] a = new float[rows * depth], b = new float[depth * columns], c = new float[rows * columns];
            int[] negatives = new int[c.length];
            for (int i = 0; i < a.length; i++) a[i] = (i * 31 % 1009 - 500) / 7f;
            for (int i = 0; i < b.length; i++) b[i] = (i * 17 % 991 - 490) / 3f;
            IntStream.range(0, rows * columns).parallel().forEach(i -> {
                float sum = i;
                int count = 0;
                for (int k = 0; k < depth; k++) {
                    float term = a[i / columns * depth + k] * b[k * columns + i % columns];
                    sum += term;
                    count += term < 0 ? 1 : 0;
                }
                c[i] += sum;
                negatives[i] = count;
            });
            Check.exact("sums", c);
            Check.exact("negatives", negatives);
        }
    }
}
