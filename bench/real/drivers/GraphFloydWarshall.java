// The shortest paths between all pairs of vertices.
// libraries: jgrapht-core,jheaps
// threads: sequential
import java.util.stream.IntStream;
import org.jgrapht.alg.shortestpath.FloydWarshallShortestPaths;

public class GraphFloydWarshall {
    public static void main(String[] args) {
        int n = Check.size(40, 200, 520);
        var graph = Graphs.random(n);
        double[] lengths = Repeated.time(() -> {
            var paths = new FloydWarshallShortestPaths<>(graph);
            return IntStream.range(0, n).mapToDouble(from -> paths.getPathWeight(from, n - 1 - from)).toArray();
        });
        Check.exact("lengths", lengths);
    }
}
