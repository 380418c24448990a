import dev.bromo.Accelerator;
import dev.bromo.ComputeContext;
import dev.bromo.FloatArray;
import dev.bromo.HalfArray;
import dev.bromo.KernelContext;
import dev.bromo.Range;
import java.util.Random;

/** A product of half-precision matrices, on tensor cores where there are any. */
public final class HalfProduct {
    private final int n;
    private final HalfArray a;
    private final HalfArray b;
    private final FloatArray c;

    HalfProduct(Accelerator accelerator, int n) {
        this.n = n;
        a = accelerator.halves(n * n);
        b = accelerator.halves(n * n);
        c = accelerator.floats(n * n);
        Random random = new Random(3);
        for (int i = 0; i < n * n; i++) {
            a.set(i, random.nextFloat() - 0.5f);
            b.set(i, random.nextFloat() - 0.5f);
        }
    }

    void dispatch(ComputeContext cc) {
        int down = (n - 1) / KernelContext.TILE_ROWS + 1;
        int across = (n - 1) / KernelContext.TILE_COLUMNS + 1;
        cc.dispatch(Range.of(across * KernelContext.TILE_GROUP, down).inGroupsOf(KernelContext.TILE_GROUP),
                    kc -> kc.multiplyTile(a, b, c, n, n, n, kc.groupY(), kc.groupX()));
    }

    boolean isRight() {
        boolean right = true;
        for (int cell = 0; cell < n * n; cell += n * n / 20_000 | 1) {
            double sum = 0;
            for (int k = 0; k < n; k++) {
                sum += a.get(cell / n * n + k) * b.get(k * n + cell % n);
            }
            right &= Math.abs(sum - c.get(cell)) <= 1e-7 * n;
        }
        return right;
    }

    /** The argument is the size. */
    public static void main(String[] args) {
        try (Accelerator accelerator = Accelerator.open()) {
            HalfProduct example = new HalfProduct(accelerator, args.length > 0 ? Integer.parseInt(args[0]) : 40);
            accelerator.compute(example::dispatch);
            System.out.println(example.isRight() ? "matches plain Java" : "differs from plain Java");
        }
    }
}
