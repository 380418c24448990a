import java.util.Random;
import java.util.stream.IntStream;
import org.jgrapht.Graph;
import org.jgrapht.graph.DefaultWeightedEdge;
import org.jgrapht.graph.DirectedWeightedPseudograph;

/** Seeded inputs for JGraphT's drivers. */
final class Graphs {
    private Graphs() {}

    /** A ring, so that every vertex reaches every other, and seven random edges from each vertex. */
    static Graph<Integer, DefaultWeightedEdge> random(int vertices) {
        Random random = new Random(1);
        var graph = new DirectedWeightedPseudograph<Integer, DefaultWeightedEdge>(DefaultWeightedEdge.class);
        IntStream.range(0, vertices).forEach(graph::addVertex);
        for (int from = 0; from < vertices; from++) {
            for (int edge = 0; edge < 8; edge++) {
                int to = edge == 0 ? (from + 1) % vertices : random.nextInt(vertices);
                graph.setEdgeWeight(graph.addEdge(from, to), 1 + random.nextDouble());
            }
        }
        return graph;
    }
}
