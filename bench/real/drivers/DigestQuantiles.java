// Percentiles of a long series by a t-digest, whose scale function calls Math.log.
// libraries: t-digest
// threads: sequential
import com.tdunning.math.stats.MergingDigest;
import java.util.stream.IntStream;

public class DigestQuantiles {
    public static void main(String[] args) {
        double[] values = Inputs.vector(Check.size(2000, 300_000, 3_600_000), 1);
        double[] percentiles = Repeated.time(() -> {
            var digest = new MergingDigest(200);
            for (double value : values) {
                digest.add(value);
            }
            return IntStream.range(1, 100).mapToDouble(percent -> digest.quantile(percent / 100.0)).toArray();
        });
        Check.close("percentiles", 1e-9, percentiles);
    }
}
