package dev.bromo.subst;

/** What takes bytes several at a time: {@code CRC32}, and the {@code VarHandle}s that view a byte array. */
public final class ByteSubstitutions {
    /** The polynomial of CRC-32, with its bits reversed. */
    private static final int POLYNOMIAL = 0xEDB88320;
    private static final int[] REMAINDERS = new int[256];

    static {
        for (int i = 0; i < REMAINDERS.length; i++) {
            int remainder = i;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                remainder = remainder >>> 1 ^ POLYNOMIAL & -(remainder & 1);
            }
            REMAINDERS[i] = remainder;
        }
    }

    private ByteSubstitutions() {}

    /** Replaces {@code CRC32}'s native method, as does the next. */
    public static int update(int crc, int value) {
        return ~(REMAINDERS[(~crc ^ value) & 0xFF] ^ ~crc >>> Byte.SIZE);
    }

    public static int updateBytes0(int crc, byte[] bytes, int from, int length) {
        int result = crc;
        for (int i = from; i < from + length; i++) {
            result = update(result, bytes[i]);
        }
        return result;
    }

    static long get(byte[] bytes, int index, int size, boolean isBigEndian) {
        long bits = 0;
        for (int i = 0; i < size; i++) {
            bits |= (bytes[index + i] & 0xFFL) << Byte.SIZE * (isBigEndian ? size - 1 - i : i);
        }
        return bits;
    }

    static void set(byte[] bytes, int index, int size, boolean isBigEndian, long bits) {
        for (int i = 0; i < size; i++) {
            bytes[index + i] = (byte) (bits >>> Byte.SIZE * (isBigEndian ? size - 1 - i : i));
        }
    }
}
