// A matrix product, on ojAlgo's own pool.
// libraries: ojalgo
// threads: pool
import org.ojalgo.matrix.store.R064Store;
import org.ojalgo.matrix.store.RawStore;

public class OjalgoProduct {
    public static void main(String[] args) {
        // Keeps a notice about the hardware off standard output.
        System.setProperty("shut.up.ojAlgo", "true");
        int n = Check.size(40, 300, 1300);
        R064Store a = R064Store.FACTORY.copy(RawStore.wrap(Inputs.matrix(n, n, 1)));
        R064Store b = R064Store.FACTORY.copy(RawStore.wrap(Inputs.matrix(n, n, 2)));
        Check.exact("product", Repeated.time(() -> a.multiply(b)).toRawCopy1D());
    }
}
