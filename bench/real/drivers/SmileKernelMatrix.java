// The matrix of a Gaussian kernel, which calls Math.exp.
// libraries: smile-base,smile-core,slf4j-api,slf4j-nop
// threads: streams
import smile.math.kernel.GaussianKernel;

public class SmileKernelMatrix {
    public static void main(String[] args) {
        double[][] points = Inputs.clusters(Check.size(50, 600, 3700), 64, 8, 1);
        var matrix = Repeated.time(() -> new GaussianKernel(8).K(points));
        Check.close("sums", 1e-12, matrix.rowSums());
    }
}
