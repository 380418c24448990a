// Twenty rounds of Lloyd's k-means. The distortion is a parallel sum, whose order may vary.
// libraries: smile-base,smile-core,slf4j-api,slf4j-nop
// threads: streams
import smile.clustering.KMeans;
import smile.math.MathEx;

public class SmileKMeans {
    public static void main(String[] args) {
        double[][] points = Inputs.clusters(Check.size(500, 4000, 18_000), 32, 64, 1);
        KMeans model = Repeated.time(() -> MathEx.setSeed(1),
                () -> KMeans.lloyd(points, 64, 20, Double.NEGATIVE_INFINITY));
        Check.exact("labels", model.y);
        Check.exact("centroids", model.centroids);
        Check.close("distortion", 1e-12, model.distortion);
    }
}
