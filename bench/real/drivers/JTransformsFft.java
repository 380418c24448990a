// Fourier transforms of three complex planes, on JTransforms' own pool. Its tables come from sines.
// libraries: JTransforms,JLargeArrays,commons-math3
// threads: pool
import java.util.Arrays;
import org.jtransforms.fft.DoubleFFT_2D;
import pl.edu.icm.jlargearrays.ConcurrencyUtils;

public class JTransformsFft {
    public static void main(String[] args) {
        int n = Check.size(60, 500, 2400);
        double[][] signals = Inputs.matrix(3, 2 * n * n, 1);
        double[][] spectra = new double[signals.length][];
        var transform = new DoubleFFT_2D(n, n);
        Check.time(() -> Arrays.setAll(spectra, i -> signals[i].clone()),
                () -> Arrays.stream(spectra).forEach(transform::complexForward));
        ConcurrencyUtils.shutdownThreadPoolAndAwaitTermination();
        for (double[] spectrum : spectra) {
            Check.close("spectrum", 1e-12, spectrum);
        }
    }
}
