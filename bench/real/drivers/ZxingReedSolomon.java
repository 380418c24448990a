// Adds 32 Reed-Solomon check bytes to blocks of 223, in the driver's stream.
// libraries: core
// threads: streams
import com.google.zxing.common.reedsolomon.GenericGF;
import com.google.zxing.common.reedsolomon.ReedSolomonEncoder;
import java.util.Arrays;
import java.util.Random;

public class ZxingReedSolomon {
    public static void main(String[] args) {
        Random random = new Random(1);
        int[][] blocks = new int[Check.size(20, 1000, 10_000)][];
        Arrays.setAll(blocks, i -> random.ints(255, 0, 256).toArray());
        Check.time(() -> Arrays.stream(blocks).parallel()
                .forEach(block -> new ReedSolomonEncoder(GenericGF.QR_CODE_FIELD_256).encode(block, 32)));
        Check.exact("blocks", blocks);
    }
}
