package dev.bromo.subst;

/** The methods of {@link String} that write to a string. */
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
}
