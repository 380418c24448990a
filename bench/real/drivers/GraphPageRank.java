// Up to 100 rounds of PageRank.
// libraries: jgrapht-core,jheaps
// threads: sequential
import java.util.Map;
import java.util.stream.IntStream;
import org.jgrapht.alg.scoring.PageRank;

public class GraphPageRank {
    public static void main(String[] args) {
        int n = Check.size(200, 5000, 40_000);
        var graph = Graphs.random(n);
        Map<Integer, Double> ranks = Repeated.time(() -> new PageRank<>(graph, 0.85, 100, 1e-30).getScores());
        Check.exact("ranks", IntStream.range(0, n).mapToDouble(ranks::get).toArray());
    }
}
