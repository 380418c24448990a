package dev.bromo.subst;

/** How a pattern switch tests its constant labels. */
final class SwitchSubstitutions {
    private SwitchSubstitutions() {}

    static boolean matches(Object value, String label) {
        return label.equals(value);
    }

    static boolean matches(Object value, int label) {
        return value instanceof Number number ? number.intValue() == label
                : value instanceof Character character && character == label;
    }
}
