// Items that look a table up after they have stored, and catch their own exception: each store is made once, and in order.
// offload: required
// handed back: 400
import java.util.Arrays;
import java.util.stream.IntStream;

public class FaultAfterStores {
    public static void main(String[] args) {
        int[] table = new int[1000];
        Arrays.setAll(table, i -> (i * 37 + 11) % 1000);
        for (int width : new int[] {100, 131, 300}) {
            int[] pixels = new int[4200 * width];
            Arrays.setAll(pixels, i -> i == 17 * width + 70 ? -1 : i % 1000);
            IntStream.range(0, 4200).parallel().forEach(y -> {
                try {
                    for (int x = y * width; x < y * width + width; x++) {
                        if (pixels[x] % 3 != 0) pixels[x] = table[pixels[x]];
                    }
                } catch (ArrayIndexOutOfBoundsException e) {
                    pixels[y * width] += 5000;
                }
            });
            Check.exact("rows", pixels);
        }
        // So few items are planned as one loop nest, until one throws.
        int[] thirds = new int[3 * 50_000];
        Arrays.setAll(thirds, i -> i == 70_000 ? -1 : i % 1000);
        IntStream.range(0, 3).parallel().forEach(y -> {
            try {
                for (int x = y * 50_000; x < y * 50_000 + 50_000; x++) thirds[x] = table[thirds[x]];
            } catch (ArrayIndexOutOfBoundsException e) {
                thirds[y * 50_000] += 5000;
            }
        });
        Check.exact("thirds", thirds);
        short[] pairs = new short[2 * 3001];
        for (int i = 0; i < pairs.length; i++) pairs[i] = (short) (i == 2001 ? 1000 : i % 1000);
        IntStream.range(0, 3001).parallel().forEach(i -> {
            try {
                pairs[2 * i] = (short) table[pairs[2 * i]];
                pairs[2 * i + 1] = (short) table[pairs[2 * i + 1]];
            } catch (ArrayIndexOutOfBoundsException e) {
                pairs[2 * i + 1] = -1;
            }
        });
        Check.exact("pairs", pairs);
        // Each step reads what the last one stored, so these stores cannot wait.
        int[] chains = new int[50 * 200];
        IntStream.range(0, 50).parallel().forEach(y -> {
            chains[y * 200] = y;
            for (int x = 1; x < 200; x++) chains[y * 200 + x] = table[chains[y * 200 + x / 2]];
        });
        Check.exact("chains", chains);
    }
}
