// Four Gaussian blurs in a row, on ImageJ's own threads.
// libraries: ij
// threads: pool
// needs: java.desktop
import ij.plugin.filter.GaussianBlur;
import ij.process.FloatProcessor;
import ij.util.ThreadUtil;

public class ImageJGaussianBlur {
    public static void main(String[] args) {
        int side = Check.size(64, 400, 2600);
        float[] original = Inputs.grey(side, 1);
        var picture = new FloatProcessor(side, side);
        Check.time(() -> picture.setPixels(original.clone()), () -> {
            for (double sigma = 2.5; sigma <= 4; sigma += 0.5) {
                new GaussianBlur().blurGaussian(picture, sigma);
            }
        });
        ThreadUtil.threadPoolExecutor.shutdown();
        Check.exact("pixels", picture.getPixels());
    }
}
