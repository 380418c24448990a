// Each query's edit distance from the nearest word of a dictionary, in the driver's stream.
// libraries: commons-text
// threads: streams
import java.util.Arrays;
import org.apache.commons.text.similarity.LevenshteinDistance;

public class TextLevenshtein {
    public static void main(String[] args) {
        String[] dictionary = Inputs.words(2000, 1);
        String[] queries = Inputs.words(Check.size(4, 60, 720), 2);
        LevenshteinDistance distance = LevenshteinDistance.getDefaultInstance();
        int[] nearest = Repeated.time(() -> Arrays.stream(queries).parallel().mapToInt(query -> {
            int least = Integer.MAX_VALUE;
            for (String word : dictionary) {
                least = Math.min(least, distance.apply(query, word));
            }
            return least;
        }).toArray());
        Check.exact("distances", nearest);
    }
}
