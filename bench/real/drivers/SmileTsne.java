// The first 30 steps of t-SNE. They magnify the last places of Math.exp and of parallel sums.
// libraries: smile-base,smile-core,slf4j-api,slf4j-nop
// threads: streams
import java.util.Arrays;
import smile.manifold.TSNE;
import smile.math.MathEx;

public class SmileTsne {
    public static void main(String[] args) {
        double[][] points = Inputs.clusters(Check.size(100, 400, 1400), 32, 10, 1);
        TSNE embedding = Repeated.time(() -> MathEx.setSeed(1), () -> new TSNE(points, 2, 20, 200, 30));
        double[] coordinates = Arrays.stream(embedding.coordinates).flatMapToDouble(Arrays::stream).toArray();
        Check.close("coordinates", 1e-6, coordinates);
    }
}
