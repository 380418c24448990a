package java.util.stream;

/** A box or an enum constant as a kind and some bits, which a kernel can keep without making an object. */
final class BromoBoxes {
    static final int OTHER = 0;
    static final int ENUM = 1;
    private static final int INT = 2;
    private static final int LONG = 3;
    private static final int DOUBLE = 4;
    private static final int CHAR = 5;
    private static final int BOOLEAN = 6;

    private BromoBoxes() {}

    static int kindOf(Object box) {
        if (box instanceof Integer) {
            return INT;
        } else if (box instanceof Long) {
            return LONG;
        } else if (box instanceof Double) {
            return DOUBLE;
        } else if (box instanceof Character) {
            return CHAR;
        }
        return box instanceof Boolean ? BOOLEAN : box instanceof Enum ? ENUM : OTHER;
    }

    /** Two boxes of one kind are equal if their bits are. */
    static long bitsOf(Object box) {
        if (box instanceof Integer number) {
            return number.intValue();
        } else if (box instanceof Long number) {
            return number.longValue();
        } else if (box instanceof Double number) {
            return Double.doubleToLongBits(number.doubleValue());
        } else if (box instanceof Character letter) {
            return letter.charValue();
        }
        return box instanceof Boolean truth ? (truth.booleanValue() ? 1 : 0) : ((Enum<?>) box).ordinal();
    }

    /** For any kind but the first two. */
    static Object box(int kind, long bits) {
        if (kind == INT) {
            return Integer.valueOf((int) bits);
        } else if (kind == LONG) {
            return Long.valueOf(bits);
        } else if (kind == DOUBLE) {
            return Double.valueOf(Double.longBitsToDouble(bits));
        }
        return kind == CHAR ? (Object) Character.valueOf((char) bits) : (Object) Boolean.valueOf(bits != 0);
    }
}
