import dev.bromo.Accelerator;
import dev.bromo.Range;
import java.util.stream.IntStream;

/** Launches a kernel whose results nobody looks at, for a driver that only records what it is given. */
public final class Captured {
    private Captured() {}

    private static void flat(float[] xs, float[] ys, float scale) {
        IntStream.range(7, ys.length).parallel().forEach(i -> ys[i] += scale * xs[i]);
    }

    private static void grouped(float[] xs, float[] ys, float scale) {
        try (Accelerator accelerator = Accelerator.open()) {
            accelerator.compute(cc -> cc.dispatch(Range.of(ys.length).inGroupsOf(40), kc -> {
                float[] tile = kc.sharedFloats(40);
                tile[kc.localX()] = xs[kc.x()];
                kc.barrier();
                ys[kc.x()] = scale * tile[39 - kc.localX()];
            }));
        }
    }

    public static void main(String[] args) {
        if (args[0].equals("flat")) {
            flat(new float[1000], new float[1000], 2.5f);
        } else {
            grouped(new float[1000], new float[1000], 2.5f);
        }
    }
}
