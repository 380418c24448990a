// Convolves a picture with a kernel of 15 by 15.
// libraries: ij
// threads: sequential
// needs: java.desktop
import ij.plugin.filter.Convolver;
import ij.process.FloatProcessor;

public class ImageJConvolver {
    public static void main(String[] args) {
        int side = Check.size(64, 400, 720);
        float[] original = Inputs.grey(side, 1);
        var picture = new FloatProcessor(side, side);
        float[] kernel = Inputs.grey(15, 2);
        Check.time(() -> picture.setPixels(original.clone()),
                () -> new Convolver().convolve(picture, kernel, 15, 15));
        Check.exact("pixels", picture.getPixels());
    }
}
