// A product of matrices that are stored in blocks.
// libraries: commons-math3
// threads: sequential
import org.apache.commons.math3.linear.BlockRealMatrix;

public class MathBlockProduct {
    public static void main(String[] args) {
        int n = Check.size(40, 300, 930);
        var a = new BlockRealMatrix(Inputs.matrix(n, n, 1));
        var b = new BlockRealMatrix(Inputs.matrix(n, n, 2));
        Check.exact("product", Repeated.time(() -> a.multiply(b)).getData());
    }
}
