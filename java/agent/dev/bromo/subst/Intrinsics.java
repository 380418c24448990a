package dev.bromo.subst;

/** Operations that the compiler builds itself. Substitutions never run on the JVM, so these have no bodies. */
final class Intrinsics {
    private Intrinsics() {}

    static native int length(Object array);

    /** A zeroed array of the same class. */
    static native Object newArrayLike(Object array, int length);

    /** Hands the item back unless both are arrays, of one primitive type or of references. */
    static native void requireCopyable(Object source, Object target);

    static native void copyElement(Object source, int from, Object target, int to);

    /** A number that no other call gives, in any item. */
    static native long nextCount();
}
