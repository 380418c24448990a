// Solves a dense system for 16 right-hand sides, by LU decomposition.
// libraries: ejml-core,ejml-ddense
// threads: sequential
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.factory.LinearSolverFactory_DDRM;

public class EjmlLuSolve {
    public static void main(String[] args) {
        int n = Check.size(40, 300, 1060);
        var a = new DMatrixRMaj(Inputs.matrix(n, n, 1));
        var b = new DMatrixRMaj(Inputs.matrix(n, 16, 2));
        var x = new DMatrixRMaj(n, 16);
        Check.time(x::zero, () -> {
            var solver = LinearSolverFactory_DDRM.lu(n);
            solver.setA(a);
            solver.solve(b, x);
        });
        Check.exact("solution", x.data);
    }
}
