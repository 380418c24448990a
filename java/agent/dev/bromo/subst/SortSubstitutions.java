package dev.bromo.subst;

/**
 * Replaces the sorts under {@code Arrays.sort} of primitives, whose callers have checked the range. The JDK's take
 * seconds to compile, recurse and allocate; these do none of that. The tests of the array's type fold away.
 */
public final class SortSubstitutions {
    private static final int LONGEST_NETWORK = 32;

    private SortSubstitutions() {}

    public static void sort(byte[] array, int from, int to) {
        sortRange(array, from, to - from);
    }

    public static void sort(char[] array, int from, int to) {
        sortRange(array, from, to - from);
    }

    public static void sort(short[] array, int from, int to) {
        sortRange(array, from, to - from);
    }

    public static void sort(int[] array, int parallelism, int from, int to) {
        sortRange(array, from, to - from);
    }

    public static void sort(long[] array, int parallelism, int from, int to) {
        sortRange(array, from, to - from);
    }

    public static void sort(float[] array, int parallelism, int from, int to) {
        sortRange(array, from, to - from);
    }

    public static void sort(double[] array, int parallelism, int from, int to) {
        sortRange(array, from, to - from);
    }

    private static void sortRange(Object array, int from, int length) {
        if (length > LONGEST_NETWORK) {
            heapSort(array, from, length);
            return;
        }
        // An insertion sort that never stops early, so that all lanes are at the same elements.
        for (int end = 1; end < length; end++) {
            for (int i = from + end; i > from; i--) {
                if (precedes(array, i, i - 1)) {
                    swap(array, i, i - 1);
                }
            }
        }
    }

    private static void heapSort(Object array, int from, int length) {
        // The first steps build the heap, and each later one takes its top off.
        for (int unbuilt = length / 2, size = length; size > 1;) {
            if (unbuilt > 0) {
                unbuilt--;
            } else {
                swap(array, from, from + --size);
            }
            siftDown(array, from, unbuilt, size);
        }
    }

    private static void siftDown(Object array, int from, int top, int size) {
        for (int parent = top; parent < size / 2;) {
            int child = 2 * parent + 1;
            if (child + 1 < size && precedes(array, from + child, from + child + 1)) {
                child++;
            }
            if (!precedes(array, from + parent, from + child)) {
                return;
            }
            swap(array, from + parent, from + child);
            parent = child;
        }
    }

    private static void swap(Object array, int i, int k) {
        Object kept = Intrinsics.newArrayLike(array, 1);
        Intrinsics.copyElement(array, i, kept, 0);
        Intrinsics.copyElement(array, k, array, i);
        Intrinsics.copyElement(kept, 0, array, k);
    }

    private static boolean precedes(Object array, int i, int k) {
        if (array instanceof byte[] bytes) {
            return bytes[i] < bytes[k];
        } else if (array instanceof char[] chars) {
            return chars[i] < chars[k];
        } else if (array instanceof short[] shorts) {
            return shorts[i] < shorts[k];
        } else if (array instanceof int[] ints) {
            return ints[i] < ints[k];
        } else if (array instanceof long[] longs) {
            return longs[i] < longs[k];
        } else if (array instanceof float[] floats) {
            return Float.compare(floats[i], floats[k]) < 0;
        }
        return Double.compare(((double[]) array)[i], ((double[]) array)[k]) < 0;
    }
}
