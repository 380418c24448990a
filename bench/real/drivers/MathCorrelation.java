// Pearson's correlation of each pair of columns.
// libraries: commons-math3
// threads: sequential
import org.apache.commons.math3.stat.correlation.PearsonsCorrelation;

public class MathCorrelation {
    public static void main(String[] args) {
        double[][] samples = Inputs.clusters(2000, Check.size(10, 60, 200), 4, 1);
        var matrix = Repeated.time(() -> new PearsonsCorrelation().computeCorrelationMatrix(samples));
        Check.exact("correlation", matrix.getData());
    }
}
