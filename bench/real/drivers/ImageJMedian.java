// A median filter of radius 4, on ImageJ's own threads.
// libraries: ij
// threads: pool
// needs: java.desktop
import ij.plugin.filter.RankFilters;
import ij.process.FloatProcessor;
import ij.util.ThreadUtil;

public class ImageJMedian {
    public static void main(String[] args) {
        int side = Check.size(64, 400, 900);
        float[] original = Inputs.grey(side, 1);
        var picture = new FloatProcessor(side, side);
        Check.time(() -> picture.setPixels(original.clone()),
                () -> new RankFilters().rank(picture, 4, RankFilters.MEDIAN));
        ThreadUtil.threadPoolExecutor.shutdown();
        Check.exact("pixels", picture.getPixels());
    }
}
