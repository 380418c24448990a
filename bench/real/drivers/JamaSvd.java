// A singular value decomposition.
// libraries: jama
// threads: sequential
import Jama.Matrix;

public class JamaSvd {
    public static void main(String[] args) {
        int n = Check.size(20, 120, 330);
        var matrix = new Matrix(Inputs.matrix(n, n, 1));
        var svd = Repeated.time(matrix::svd);
        Check.exact("values", svd.getSingularValues());
        Check.exact("vectors", svd.getU().getArray());
    }
}
