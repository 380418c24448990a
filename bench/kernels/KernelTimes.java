import dev.bromo.Accelerator;
import dev.bromo.Compute;
import dev.bromo.FloatArray;
import dev.bromo.Range;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.BooleanSupplier;

/** Times the explicit-kernel examples with their data on the device, and the cost of a dispatch. As kernels.cu does. */
public final class KernelTimes {
    private static final int DISPATCHES = 1000;
    private static final int SMALL = 1024;

    private KernelTimes() {}

    private static double medianMillis(Accelerator accelerator, Compute compute, int repetitions) {
        double[] times = new double[repetitions];
        for (int i = -repetitions; i < repetitions; i++) {
            long start = System.nanoTime();
            accelerator.compute(compute);
            times[Math.max(i, 0)] = (System.nanoTime() - start) / 1e6;
        }
        Arrays.sort(times);
        return times[repetitions / 2];
    }

    private static void print(String name, double millis) {
        System.out.printf(Locale.ROOT, "time %s %.6f%n", name, millis);
    }

    private static void time(Accelerator accelerator, String name, Compute compute, BooleanSupplier isRight) {
        accelerator.compute(compute);
        if (!isRight.getAsBoolean()) {
            throw new AssertionError(name + " differs from plain Java");
        }
        print(name, medianMillis(accelerator, compute, 15));
    }

    private static void timeDispatches(Accelerator accelerator) {
        FloatArray even = accelerator.floats(SMALL);
        FloatArray odd = accelerator.floats(SMALL);
        // Each reads a neighbour's element, so they cannot be fused.
        Compute chain = cc -> {
            for (int i = 0; i < DISPATCHES; i++) {
                FloatArray from = i % 2 == 0 ? even : odd;
                FloatArray to = i % 2 == 0 ? odd : even;
                cc.dispatch(Range.of(SMALL), kc -> to.set(kc.x(), from.get(kc.x() + 1 & SMALL - 1) + 1));
            }
        };
        print("DependentDispatch", medianMillis(accelerator, chain, 100) / DISPATCHES);
        if (even.get(0) != 200 * DISPATCHES) {
            throw new AssertionError("the chain gave " + even.get(0));
        }
        print("DispatchAndWait", medianMillis(accelerator, cc -> cc.dispatch(Range.of(SMALL), kc -> odd.set(kc.x(), 1)),
                                              20_000));
    }

    /** The argument divides each size, for a device that is not a GPU. */
    public static void main(String[] args) {
        int less = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        try (Accelerator accelerator = Accelerator.open()) {
            timeDispatches(accelerator);
            Life life = new Life(accelerator, 2048 / less);
            time(accelerator, "Life", life::dispatch, life::isRight);
            TiledProduct tiled = new TiledProduct(accelerator, 2048 / less);
            time(accelerator, "TiledProduct", tiled::dispatch, tiled::isRight);
            NBody bodies = new NBody(accelerator, 65_536 / less);
            time(accelerator, "NBody", bodies::dispatch, bodies::isRight);
            Scan scan = new Scan(accelerator, (1 << 26) / less);
            time(accelerator, "Scan", scan::dispatch, scan::isRight);
            Attention attention = new Attention(accelerator, 16_384 / less);
            time(accelerator, "Attention", attention::dispatch, attention::isRight);
            HalfProduct half = new HalfProduct(accelerator, 4096 / less);
            time(accelerator, "HalfProduct", half::dispatch, half::isRight);
        }
    }
}
