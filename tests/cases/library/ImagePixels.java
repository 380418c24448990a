// getRGB and setRGB on the usual image types, and Color.
// offload: required
// handed back: 32
// needs: java.desktop
import java.awt.Color;
import java.awt.image.BufferedImage;
import java.util.stream.IntStream;

public class ImagePixels {
    static final int WIDTH = 61;
    static final int HEIGHT = 47;

    static int[] pixels(BufferedImage image) {
        return image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth());
    }

    static void filter(int type) {
        BufferedImage source = new BufferedImage(WIDTH, HEIGHT, type);
        BufferedImage target = new BufferedImage(WIDTH, HEIGHT, type);
        IntStream.range(0, WIDTH * HEIGHT).parallel().forEach(i -> source.setRGB(i % WIDTH, i / WIDTH, i * 0x9E3779B9));
        Check.exact("filled" + type, pixels(source));
        IntStream.range(0, HEIGHT).parallel().forEach(y -> {
            for (int x = 0; x < source.getWidth(); x++) {
                Color color = new Color(source.getRGB(x, y), true);
                target.setRGB(x, y, new Color(color.getBlue(), 255 - color.getRed(), color.getGreen() / 2).getRGB());
            }
        });
        Check.exact("filtered" + type, pixels(target));
    }

    public static void main(String[] args) {
        filter(BufferedImage.TYPE_INT_RGB);
        filter(BufferedImage.TYPE_INT_ARGB);
        filter(BufferedImage.TYPE_3BYTE_BGR);
        filter(BufferedImage.TYPE_4BYTE_ABGR);
        filter(BufferedImage.TYPE_BYTE_GRAY);
        filter(BufferedImage.TYPE_USHORT_GRAY);
        filter(BufferedImage.TYPE_INT_ARGB_PRE);
        filter(BufferedImage.TYPE_4BYTE_ABGR_PRE);
        Check.exact("colors", IntStream.range(0, 1003).parallel().map(i -> {
            Color color = i % 9 == 0 ? Color.ORANGE : Color.getHSBColor(i / 1003f, 0.8f, 0.9f);
            return color.darker().getRGB() + new Color(i / 1003f, 0.5f, 1f).getRGB();
        }).toArray());
    }
}
