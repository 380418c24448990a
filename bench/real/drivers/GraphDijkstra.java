// The shortest paths for many pairs of vertices, in the driver's stream.
// libraries: jgrapht-core,jheaps
// threads: streams
import java.util.stream.IntStream;
import org.jgrapht.alg.shortestpath.DijkstraShortestPath;

public class GraphDijkstra {
    public static void main(String[] args) {
        int n = 4000;
        int pairs = Check.size(4, 40, 320);
        var graph = Graphs.random(n);
        double[] lengths = Repeated.time(() -> IntStream.range(0, pairs).parallel()
                .mapToDouble(from -> new DijkstraShortestPath<>(graph).getPathWeight(from, n - 1 - from)).toArray());
        Check.exact("lengths", lengths);
    }
}
