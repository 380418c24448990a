// Hierarchical clustering by Ward's linkage, from the distances of all pairs.
// libraries: smile-base,smile-core,slf4j-api,slf4j-nop
// threads: streams
import smile.clustering.HierarchicalClustering;
import smile.clustering.linkage.WardLinkage;

public class SmileWard {
    public static void main(String[] args) {
        double[][] points = Inputs.clusters(Check.size(100, 800, 3000), 64, 16, 1);
        var clustering = Repeated.time(() -> HierarchicalClustering.fit(WardLinkage.of(points)));
        Check.exact("tree", clustering.tree());
        Check.exact("heights", clustering.height());
    }
}
