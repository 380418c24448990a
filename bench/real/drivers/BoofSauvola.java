// Sauvola's local threshold of eight frames, by BoofCV's concurrent operations.
// libraries: boofcv-ip,boofcv-types,ddogleg,georegression,ejml-core
// threads: streams
import boofcv.factory.filter.binary.FactoryThresholdBinary;
import boofcv.struct.ConfigLength;
import boofcv.struct.image.GrayF32;
import boofcv.struct.image.GrayU8;

public class BoofSauvola {
    public static void main(String[] args) {
        int side = Check.size(64, 300, 1600);
        GrayF32[] frames = new GrayF32[8];
        GrayU8[] binary = new GrayU8[frames.length];
        for (int i = 0; i < frames.length; i++) {
            frames[i] = new GrayF32(side, side);
            frames[i].setData(Inputs.grey(side, i));
            binary[i] = new GrayU8(side, side);
        }
        var threshold = FactoryThresholdBinary.localSauvola(ConfigLength.fixed(31), true, 0.3f, GrayF32.class);
        Check.time(() -> {
            for (int i = 0; i < frames.length; i++) {
                threshold.process(frames[i], binary[i]);
            }
        });
        for (GrayU8 frame : binary) {
            Check.exact("pixels", frame.data);
        }
    }
}
