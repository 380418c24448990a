// A matrix product.
// libraries: ejml-core,ejml-ddense
// threads: sequential
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_DDRM;

public class EjmlMult {
    public static void main(String[] args) {
        int n = Check.size(40, 300, 1050);
        var a = new DMatrixRMaj(Inputs.matrix(n, n, 1));
        var b = new DMatrixRMaj(Inputs.matrix(n, n, 2));
        var product = new DMatrixRMaj(n, n);
        Check.time(product::zero, () -> CommonOps_DDRM.mult(a, b, product));
        Check.exact("product", product.data);
    }
}
