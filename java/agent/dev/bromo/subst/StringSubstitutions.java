package dev.bromo.subst;

/** The methods behind {@link String} that write to a string, or use {@code Unsafe}. */
public final class StringSubstitutions {
    private StringSubstitutions() {}

    /** Leaves out the cache, which items would race to fill. */
    public static int hashCode(String text) {
        int hash = 0;
        for (int i = 0; i < text.length(); i++) {
            hash = 31 * hash + text.charAt(i);
        }
        return hash;
    }

    /** Replaces {@code StringConcatHelper.newArray}. */
    public static byte[] newArray(int length) {
        return new byte[length];
    }

    /** Replaces that of {@code DecimalDigits}, as does the next. */
    public static void uncheckedPutCharLatin1(byte[] text, int index, int letter) {
        text[index] = (byte) letter;
    }

    public static void uncheckedPutCharUTF16(byte[] text, int index, int letter) {
        text[2 * index] = (byte) letter;
        text[2 * index + 1] = (byte) (letter >> Byte.SIZE);
    }
}
