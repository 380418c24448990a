package java.util.stream;

/** The elements of an array of numbers as raw bits, so that one kernel serves all of their types. */
final class BromoBits {
    private BromoBits() {}

    static long get(Object array, int index) {
        if (array instanceof int[] ints) {
            return ints[index];
        } else if (array instanceof long[] longs) {
            return longs[index];
        }
        return array instanceof float[] floats ? Float.floatToRawIntBits(floats[index])
                : Double.doubleToRawLongBits(((double[]) array)[index]);
    }

    static void set(Object array, int index, long bits) {
        if (array instanceof int[] ints) {
            ints[index] = (int) bits;
        } else if (array instanceof long[] longs) {
            longs[index] = bits;
        } else if (array instanceof float[] floats) {
            floats[index] = Float.intBitsToFloat((int) bits);
        } else {
            ((double[]) array)[index] = Double.longBitsToDouble(bits);
        }
    }

    static int length(Object array) {
        if (array instanceof int[] ints) {
            return ints.length;
        } else if (array instanceof long[] longs) {
            return longs.length;
        }
        return array instanceof float[] floats ? floats.length : ((double[]) array).length;
    }

    static int sizeOfElement(Object array) {
        return array instanceof int[] || array instanceof float[] ? Integer.SIZE : Long.SIZE;
    }
}
