// Classifies points by their five nearest neighbours.
// libraries: smile-base,smile-core,slf4j-api,slf4j-nop
// threads: sequential
import smile.classification.KNN;

public class SmileKnn {
    public static void main(String[] args) {
        int n = Check.size(200, 1500, 4200);
        double[][] known = Inputs.clusters(n, 32, 10, 1);
        int[] labels = Inputs.labels(n, 10);
        double[][] unknown = Inputs.clusters(n / 10, 32, 10, 2);
        Check.exact("labels", Repeated.time(() -> KNN.fit(known, labels, 5).predict(unknown)));
    }
}
