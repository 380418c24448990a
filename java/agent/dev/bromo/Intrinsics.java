package dev.bromo;

/** Methods that the compiler builds itself (src/front/groups.c). These bodies are for the JVM. */
final class Intrinsics {
    private Intrinsics() {}

    static boolean compiled() {
        return false;
    }

    /** Compiles the kernel for this very value. */
    static int constant(int value) {
        return value;
    }

    /** Makes each item a group of so many lanes, and gives which one this is. */
    static native int lane(int groupSize);

    static native void barrier();

    /** Zeroed, and of the class of {@code like}. */
    static native Object shared(Object like, int length);

    static native int shuffle(int value, int subgroupLane);

    /** These take an array of ints or longs, and give the old value. */
    static native long add(Object array, int index, long amount);

    static native long exchange(Object array, int index, long expected, long value);

    /** Whether {@link #multiply} exists. */
    static native boolean hasTensorCores();

    /** A whole tile, over a depth that is a multiple of its step, with every row on a 16-byte boundary. */
    static native void multiply(Object a, int aFirst, int aStride, Object b, int bFirst, int bStride, Object c,
                                int cFirst, int cStride, int depth);
}
