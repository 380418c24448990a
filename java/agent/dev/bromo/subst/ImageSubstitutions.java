package dev.bromo.subst;

import java.awt.image.ColorModel;

/** Loaded only for kernels that reach a {@link ColorModel}, so Bromo does not need the java.desktop module. */
public final class ImageSubstitutions {
    private static final ColorModel RGB_DEFAULT = ColorModel.getRGBdefault();

    private ImageSubstitutions() {}

    /** The original makes its constant on first use, which items would race to do. */
    public static ColorModel getRGBdefault() {
        return RGB_DEFAULT;
    }
}
