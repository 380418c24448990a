import java.awt.image.BufferedImage;
import java.awt.image.BufferedImageOp;

/** What the drivers of JH Labs' filters share. */
final class Pictures {
    private Pictures() {}

    /** Times a filter on a square picture, and prints its result. */
    static void timeFilter(BufferedImageOp filter, int side) {
        var picture = new BufferedImage(side, side, BufferedImage.TYPE_INT_ARGB);
        picture.getRaster().setDataElements(0, 0, side, side, Inputs.argb(side));
        BufferedImage filtered = Repeated.time(() -> filter.filter(picture, null));
        Check.exact("pixels", filtered.getRaster().getDataElements(0, 0, side, side, null));
    }
}
