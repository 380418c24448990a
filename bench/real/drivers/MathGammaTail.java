// The gamma distribution's function at many points, in the driver's stream.
// libraries: commons-math3
// threads: streams
import java.util.Arrays;
import org.apache.commons.math3.distribution.GammaDistribution;

public class MathGammaTail {
    public static void main(String[] args) {
        double[] x = Inputs.vector(Check.size(1000, 200_000, 3_000_000), 1);
        var gamma = new GammaDistribution(7.5, 2);
        double[] probabilities = Repeated.time(
                () -> Arrays.stream(x).parallel().map(v -> gamma.cumulativeProbability(20 + 19 * v)).toArray());
        Check.exact("probabilities", probabilities);
    }
}
