package dev.bromo.subst;

/** The native and reflective array methods. Throwing hands the item to the JVM, which throws the real exception. */
public final class ArraySubstitutions {
    private ArraySubstitutions() {}

    /** Replaces {@code System.arraycopy}. */
    public static void arraycopy(Object source, int from, Object target, int to, int length) {
        Intrinsics.requireCopyable(source, target);
        if (from < 0 || to < 0 || length < 0 || length > Intrinsics.length(source) - from
                || length > Intrinsics.length(target) - to) {
            throw new ArrayIndexOutOfBoundsException();
        }
        if (from < to && source == target) {
            for (int i = length - 1; i >= 0; i--) {
                Intrinsics.copyElement(source, from + i, target, to + i);
            }
        } else {
            for (int i = 0; i < length; i++) {
                Intrinsics.copyElement(source, from + i, target, to + i);
            }
        }
    }

    /** Replaces {@code ArraysSupport.vectorizedMismatch}: says that all elements remain for its caller to compare. */
    public static int vectorizedMismatch(Object x, long xOffset, Object y, long yOffset, int length, int shift) {
        if (1 << shift == Long.BYTES) {
            throw new UnsupportedOperationException(); // its callers expect none of these to remain
        }
        return ~length;
    }

    /** Replaces {@code ArraysSupport.mismatch}, as do the next two. */
    public static int mismatch(long[] x, long[] y, int length) {
        return mismatch(x, 0, y, 0, length);
    }

    public static int mismatch(long[] x, int xFrom, long[] y, int yFrom, int length) {
        for (int i = 0; i < length; i++) {
            if (x[xFrom + i] != y[yFrom + i]) {
                return i;
            }
        }
        return -1;
    }

    public static int mismatch(double[] x, int xFrom, double[] y, int yFrom, int length) {
        for (int i = 0; i < length; i++) {
            if (Double.doubleToLongBits(x[xFrom + i]) != Double.doubleToLongBits(y[yFrom + i])) {
                return i;
            }
        }
        return -1;
    }

    private static Object copy(Object array, int from, int length) {
        Object copy = Intrinsics.newArrayLike(array, length);
        int available = Math.min(length, Intrinsics.length(array) - from);
        for (int i = 0; i < available; i++) {
            Intrinsics.copyElement(array, from + i, copy, i);
        }
        return copy;
    }

    /** Replaces an array's {@code clone}. */
    static Object duplicate(Object array) {
        int length = Intrinsics.length(array);
        Object copy = Intrinsics.newArrayLike(array, length);
        for (int i = 0; i < length; i++) {
            Intrinsics.copyElement(array, i, copy, i);
        }
        return copy;
    }

    /** Replaces {@code Arrays.copyOf}. */
    public static Object[] copyOf(Object[] array, int length) {
        return (Object[]) copy(array, 0, length);
    }

    /** Replaces {@code Arrays.copyOfRange}. */
    public static Object[] copyOfRange(Object[] array, int from, int to) {
        if (from < 0 || from > to || from > array.length) {
            throw new IllegalArgumentException();
        }
        return (Object[]) copy(array, from, to - from);
    }
}
