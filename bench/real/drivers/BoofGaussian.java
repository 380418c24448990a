// Four Gaussian blurs of radius 12 in a row, by BoofCV's concurrent operations.
// libraries: boofcv-ip,boofcv-types,ddogleg,georegression,ejml-core
// threads: streams
import boofcv.alg.filter.blur.BlurImageOps;
import boofcv.struct.image.GrayF32;

public class BoofGaussian {
    public static void main(String[] args) {
        int side = Check.size(64, 600, 2400);
        var picture = new GrayF32(side, side);
        picture.setData(Inputs.grey(side, 1));
        var blurred = new GrayF32(side, side);
        var scratch = new GrayF32(side, side);
        Check.time(() -> {
            for (int level = 0; level < 4; level++) {
                BlurImageOps.gaussian(level == 0 ? picture : blurred, blurred, -1, 12, scratch);
            }
        });
        Check.exact("pixels", blurred.data);
    }
}
