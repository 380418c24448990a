// Smooths a noisy series by robust local regression.
// libraries: commons-math3
// threads: sequential
import java.util.stream.IntStream;
import org.apache.commons.math3.analysis.interpolation.LoessInterpolator;

public class MathLoess {
    public static void main(String[] args) {
        int n = Check.size(100, 2000, 12_000);
        double[] x = IntStream.range(0, n).asDoubleStream().toArray();
        double[] y = Inputs.vector(n, 1);
        Check.exact("smoothed", Repeated.time(() -> new LoessInterpolator().smooth(x, y)));
    }
}
