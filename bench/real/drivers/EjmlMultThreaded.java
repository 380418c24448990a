// A matrix product, by EJML's concurrent operations.
// libraries: ejml-core,ejml-ddense
// threads: streams
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_MT_DDRM;

public class EjmlMultThreaded {
    public static void main(String[] args) {
        int n = Check.size(40, 300, 1350);
        var a = new DMatrixRMaj(Inputs.matrix(n, n, 1));
        var b = new DMatrixRMaj(Inputs.matrix(n, n, 2));
        var product = new DMatrixRMaj(n, n);
        Check.time(product::zero, () -> CommonOps_MT_DDRM.mult(a, b, product));
        Check.exact("product", product.data);
    }
}
