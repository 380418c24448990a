package dev.bromo.subst;

import java.awt.color.ColorSpace;
import java.awt.color.ICC_ColorSpace;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;

/** Loaded only for kernels that reach a {@link ColorModel}, so Bromo does not need the java.desktop module. */
public final class ImageSubstitutions {
    private static final ColorModel RGB_DEFAULT = ColorModel.getRGBdefault();

    private ImageSubstitutions() {}

    /** The original makes its constant on first use, which items would race to do. */
    public static ColorModel getRGBdefault() {
        return RGB_DEFAULT;
    }

    /**
     * On first use, the original adjusts a model whose samples do not run from 0 to 1. The usual models need nothing,
     * so kernels leave them unwritten; the JVM takes the others.
     */
    public static void initScale(ComponentColorModel model) {
        int type = model.getTransferType();
        ColorSpace space = model.getColorSpace();
        if (model.getClass() != ComponentColorModel.class || space.getClass() != ICC_ColorSpace.class
                || type != DataBuffer.TYPE_BYTE && type != DataBuffer.TYPE_USHORT) {
            throw new UnsupportedOperationException();
        }
        for (int i = 0; i < model.getNumComponents(); i++) {
            if (model.getComponentSize(i) != (type == DataBuffer.TYPE_BYTE ? Byte.SIZE : Short.SIZE)
                    || i < model.getNumColorComponents() && (space.getMinValue(i) != 0 || space.getMaxValue(i) != 1)) {
                throw new UnsupportedOperationException();
            }
        }
    }
}
