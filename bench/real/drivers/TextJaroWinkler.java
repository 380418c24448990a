// Each query's similarity to the nearest word of a dictionary, on the driver's executor.
// libraries: java-string-similarity
// threads: pool
import info.debatty.java.stringsimilarity.JaroWinkler;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

public class TextJaroWinkler {
    static double best(String query, String[] dictionary) {
        var measure = new JaroWinkler();
        double best = 0;
        for (String word : dictionary) {
            best = Math.max(best, measure.similarity(query, word));
        }
        return best;
    }

    public static void main(String[] args) {
        String[] dictionary = Inputs.words(2000, 1);
        String[] queries = Inputs.words(Check.size(4, 80, 800), 2);
        ExecutorService pool = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        try {
            double[] scores = Repeated.time(() -> {
                var tasks = Arrays.stream(queries)
                        .map(query -> CompletableFuture.supplyAsync(() -> best(query, dictionary), pool)).toList();
                return tasks.stream().mapToDouble(CompletableFuture::join).toArray();
            });
            Check.exact("scores", scores);
        } finally {
            pool.shutdown();
        }
    }
}
