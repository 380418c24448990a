import dev.bromo.Accelerator;
import dev.bromo.ComputeContext;
import dev.bromo.FloatArray;
import dev.bromo.KernelContext;
import dev.bromo.Range;
import java.util.Random;

/** Softmax attention in one pass, with the keys and values going through shared memory. A query is an item. */
public final class Attention {
    private static final int FEATURES = 32;
    private static final int GROUP = 64;

    private final int tokens;
    private final FloatArray queries;
    private final FloatArray keys;
    private final FloatArray values;
    private final FloatArray results;

    /** The count is rounded up to whole groups. */
    Attention(Accelerator accelerator, int count) {
        tokens = (count + GROUP - 1) / GROUP * GROUP;
        queries = accelerator.floats(tokens * FEATURES);
        keys = accelerator.floats(tokens * FEATURES);
        values = accelerator.floats(tokens * FEATURES);
        results = accelerator.floats(tokens * FEATURES);
        Random random = new Random(6);
        for (int i = 0; i < tokens * FEATURES; i++) {
            queries.set(i, random.nextFloat() - 0.5f);
            keys.set(i, random.nextFloat() - 0.5f);
            values.set(i, random.nextFloat());
        }
    }

    private void attend(KernelContext kc) {
        float[] keyTile = kc.sharedFloats(GROUP * FEATURES);
        float[] valueTile = kc.sharedFloats(GROUP * FEATURES);
        float[] query = new float[FEATURES];
        float[] mixed = new float[FEATURES];
        for (int f = 0; f < FEATURES; f++) {
            query[f] = queries.get(kc.x() * FEATURES + f);
        }
        float highest = -Float.MAX_VALUE;
        float total = 0;
        for (int round = 0; round < tokens / GROUP; round++) {
            for (int f = 0; f < FEATURES; f++) {
                int at = f * GROUP + kc.localX();
                keyTile[at] = keys.get(round * GROUP * FEATURES + at);
                valueTile[at] = values.get(round * GROUP * FEATURES + at);
            }
            kc.barrier();
            for (int key = 0; key < GROUP; key++) {
                float score = 0;
                for (int f = 0; f < FEATURES; f++) {
                    score += query[f] * keyTile[key * FEATURES + f];
                }
                // What was added under a lower maximum is scaled down to the new one.
                float ratio = (float) Math.exp(-Math.abs(score - highest));
                float kept = score > highest ? ratio : 1;
                float weight = score > highest ? 1 : ratio;
                highest = score > highest ? score : highest;
                total = total * kept + weight;
                for (int f = 0; f < FEATURES; f++) {
                    mixed[f] = mixed[f] * kept + weight * valueTile[key * FEATURES + f];
                }
            }
            kc.barrier();
        }
        for (int f = 0; f < FEATURES; f++) {
            results.set(kc.x() * FEATURES + f, mixed[f] / total);
        }
    }

    void dispatch(ComputeContext cc) {
        cc.dispatch(Range.of(tokens).inGroupsOf(GROUP), this::attend);
    }

    boolean isRight() {
        boolean right = true;
        for (int query = 0; query < tokens; query += tokens / 200 | 1) {
            double total = 0;
            double[] mixed = new double[FEATURES];
            for (int key = 0; key < tokens; key++) {
                double score = 0;
                for (int f = 0; f < FEATURES; f++) {
                    score += queries.get(query * FEATURES + f) * keys.get(key * FEATURES + f);
                }
                total += Math.exp(score);
                for (int f = 0; f < FEATURES; f++) {
                    mixed[f] += Math.exp(score) * values.get(key * FEATURES + f);
                }
            }
            for (int f = 0; f < FEATURES; f++) {
                right &= Math.abs(mixed[f] / total - results.get(query * FEATURES + f)) < 1e-4;
            }
        }
        return right;
    }

    /** The argument is the size. */
    public static void main(String[] args) {
        try (Accelerator accelerator = Accelerator.open()) {
            Attention example = new Attention(accelerator, args.length > 0 ? Integer.parseInt(args[0]) : 128);
            accelerator.compute(example::dispatch);
            System.out.println(example.isRight() ? "matches plain Java" : "differs from plain Java");
        }
    }
}
