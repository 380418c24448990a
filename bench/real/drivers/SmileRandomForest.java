// Grows 32 trees, each from a seed of its own.
// libraries: smile-base,smile-core,slf4j-api,slf4j-nop
// threads: streams
// needs: java.sql
import java.util.stream.LongStream;
import smile.base.cart.SplitRule;
import smile.classification.RandomForest;
import smile.data.DataFrame;
import smile.data.formula.Formula;
import smile.data.vector.IntVector;

public class SmileRandomForest {
    public static void main(String[] args) {
        int n = Check.size(200, 1500, 5000);
        DataFrame data = DataFrame.of(Inputs.clusters(n, 16, 10, 1)).merge(IntVector.of("label", Inputs.labels(n, 10)));
        RandomForest forest = Repeated.time(() -> RandomForest.fit(Formula.lhs("label"), data, 32, 4, SplitRule.GINI,
                20, 500, 5, 1.0, null, LongStream.rangeClosed(2, 33)));
        Check.exact("importance", forest.importance());
        Check.exact("labels", forest.predict(data));
    }
}
