import dev.bromo.Accelerator;
import dev.bromo.ComputeContext;
import dev.bromo.FloatArray;
import dev.bromo.KernelContext;
import dev.bromo.Range;
import java.util.Random;

/** A matrix product through tiles of shared memory. The side must be a multiple of the tile's. */
public final class TiledProduct {
    private static final int TILE = 16;

    private final int n;
    private final FloatArray a;
    private final FloatArray b;
    private final FloatArray c;

    TiledProduct(Accelerator accelerator, int n) {
        this.n = n;
        a = accelerator.floats(n * n);
        b = accelerator.floats(n * n);
        c = accelerator.floats(n * n);
        Random random = new Random(2);
        for (int i = 0; i < n * n; i++) {
            a.set(i, random.nextFloat() - 0.5f);
            b.set(i, random.nextFloat() - 0.5f);
        }
    }

    static void multiply(KernelContext kc, FloatArray a, FloatArray b, FloatArray c, int n) {
        float[] left = kc.sharedFloats(TILE * TILE);
        float[] right = kc.sharedFloats(TILE * TILE);
        float sum = 0;
        for (int tile = 0; tile < n / TILE; tile++) {
            left[kc.localIndex()] = a.get(kc.y() * n + tile * TILE + kc.localX());
            right[kc.localIndex()] = b.get((tile * TILE + kc.localY()) * n + kc.x());
            kc.barrier();
            for (int k = 0; k < TILE; k++) {
                sum += left[kc.localY() * TILE + k] * right[k * TILE + kc.localX()];
            }
            kc.barrier();
        }
        c.set(kc.y() * n + kc.x(), sum);
    }

    void dispatch(ComputeContext cc) {
        cc.dispatch(Range.of(n, n).inGroupsOf(TILE, TILE), kc -> multiply(kc, a, b, c, n));
    }

    boolean isRight() {
        boolean right = true;
        // Every cell of a small product, and a sample of a large one.
        for (int cell = 0; cell < n * n; cell += n * n / 10_000 | 1) {
            float sum = 0;
            for (int k = 0; k < n; k++) {
                sum += a.get(cell / n * n + k) * b.get(k * n + cell % n);
            }
            right &= sum == c.get(cell);
        }
        return right;
    }

    /** The argument is the size. */
    public static void main(String[] args) {
        try (Accelerator accelerator = Accelerator.open()) {
            TiledProduct example = new TiledProduct(accelerator, args.length > 0 ? Integer.parseInt(args[0]) : 48);
            accelerator.compute(example::dispatch);
            System.out.println(example.isRight() ? "matches plain Java" : "differs from plain Java");
        }
    }
}
