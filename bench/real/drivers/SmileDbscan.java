// Clusters points by their density, with a k-d tree.
// libraries: smile-base,smile-core,slf4j-api,slf4j-nop
// threads: sequential
import smile.clustering.DBSCAN;

public class SmileDbscan {
    public static void main(String[] args) {
        double[][] points = Inputs.clusters(Check.size(500, 3000, 15_000), 6, 12, 1);
        Check.exact("labels", Repeated.time(() -> DBSCAN.fit(points, 8, 0.6)).y);
    }
}
