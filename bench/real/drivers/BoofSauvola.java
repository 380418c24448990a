// Sauvola's local threshold, by BoofCV's concurrent operations.
// libraries: boofcv-ip,boofcv-types,ddogleg,georegression,ejml-core
// threads: streams
import boofcv.factory.filter.binary.FactoryThresholdBinary;
import boofcv.struct.ConfigLength;
import boofcv.struct.image.GrayF32;
import boofcv.struct.image.GrayU8;

public class BoofSauvola {
    public static void main(String[] args) {
        int side = Check.size(64, 600, 3400);
        var picture = new GrayF32(side, side);
        picture.setData(Inputs.grey(side, 1));
        var binary = new GrayU8(side, side);
        var threshold = FactoryThresholdBinary.localSauvola(ConfigLength.fixed(31), true, 0.3f, GrayF32.class);
        Check.time(() -> threshold.process(picture, binary));
        Check.exact("pixels", binary.data);
    }
}
