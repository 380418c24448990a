// A complex Fourier transform in two dimensions, on JTransforms' own pool. Its tables come from sines.
// libraries: JTransforms,JLargeArrays,commons-math3
// threads: pool
import org.jtransforms.fft.DoubleFFT_2D;
import pl.edu.icm.jlargearrays.ConcurrencyUtils;

public class JTransformsFft {
    public static void main(String[] args) {
        int n = Check.size(60, 500, 3000);
        double[] signal = Inputs.vector(2 * n * n, 1);
        double[] spectrum = new double[signal.length];
        var transform = new DoubleFFT_2D(n, n);
        Check.time(() -> System.arraycopy(signal, 0, spectrum, 0, signal.length),
                () -> transform.complexForward(spectrum));
        ConcurrencyUtils.shutdownThreadPoolAndAwaitTermination();
        Check.close("spectrum", 1e-12, spectrum);
    }
}
