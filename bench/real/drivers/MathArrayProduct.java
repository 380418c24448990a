// A product of matrices that are arrays of rows.
// libraries: commons-math3
// threads: sequential
import org.apache.commons.math3.linear.Array2DRowRealMatrix;

public class MathArrayProduct {
    public static void main(String[] args) {
        int n = Check.size(40, 300, 750);
        var a = new Array2DRowRealMatrix(Inputs.matrix(n, n, 1));
        var b = new Array2DRowRealMatrix(Inputs.matrix(n, n, 2));
        Check.exact("product", Repeated.time(() -> a.multiply(b)).getData());
    }
}
