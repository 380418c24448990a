// The exact methods of Math, StrictMath, the boxes and String.
// offload: required
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public class NumbersAndText {
    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, 1003).parallel().mapToLong(body).toArray());
    }

    static long mixed(int i) {
        return (i - 500) * 0x9E3779B97F4A7C15L >> i % 64;
    }

    static long hash(long... values) {
        long hash = 0;
        for (long value : values) {
            hash = hash * 1_000_003 + value;
        }
        return hash;
    }

    static long hashReals(double... values) {
        long hash = 0;
        for (double value : values) {
            hash = hash * 1_000_003 + Double.doubleToLongBits(value);
        }
        return hash;
    }

    static void numbers() {
        each("integer", i -> {
            int x = (int) mixed(i);
            return hash(Integer.reverse(x), Integer.reverseBytes(x), Integer.rotateLeft(x, i), Integer.signum(x),
                    Integer.highestOneBit(x), Integer.lowestOneBit(x), Integer.compareUnsigned(x, i),
                    Integer.divideUnsigned(x, i + 1), Integer.remainderUnsigned(x, i + 1), Integer.toUnsignedLong(x),
                    Short.reverseBytes((short) x), Byte.toUnsignedInt((byte) x), Boolean.hashCode(x > 0));
        });
        each("long", i -> {
            long x = mixed(i);
            return hash(Long.reverse(x), Long.reverseBytes(x), Long.rotateRight(x, i), Long.signum(x), Long.hashCode(x),
                    Long.highestOneBit(x), Long.compareUnsigned(x, i), Long.divideUnsigned(x, i + 1),
                    Long.remainderUnsigned(x, i + 1), Long.numberOfTrailingZeros(x));
        });
        each("floating", i -> {
            double x = Double.longBitsToDouble(mixed(i));
            float y = Float.intBitsToFloat((int) mixed(i));
            return hash(Double.compare(x, y), Double.hashCode(x), Double.isFinite(x) ? 1 : 0, Float.compare(y, 0),
                    Float.floatToIntBits(y), Float.isInfinite(y) ? 1 : 0, Math.getExponent(x), Math.getExponent(y),
                    StrictMath.round(x), StrictMath.round(y));
        });
        each("integerMath", i -> hash(Math.floorDiv(mixed(i), i + 1), Math.floorMod(-i, 7), Math.absExact(i - 9),
                Math.multiplyExact((long) i, 1L << 40), Math.multiplyFull(i, -i), Math.toIntExact(i * 3L),
                StrictMath.multiplyHigh(mixed(i), mixed(i + 1)), Math.negateExact(i), StrictMath.floorMod(-i, 9L)));
        each("realMath", i -> {
            double x = mixed(i) / 1024.0;
            return hashReals(Math.ulp(x), Math.ulp((float) x), Math.signum(x), Math.copySign(i, x), Math.nextUp(x),
                    Math.nextDown((float) x), Math.nextAfter(x, i), Math.scalb(x, 3 * i - 1500), Math.toRadians(x),
                    Math.scalb((float) x, i - 500), Math.toDegrees(x), StrictMath.fma(x, x, i), StrictMath.max(x, i),
                    StrictMath.copySign(1f, (float) x), StrictMath.IEEEremainder(x, i), StrictMath.abs(x));
        });
        each("strictLog", i -> hashReals(StrictMath.log(Double.longBitsToDouble(mixed(i))), StrictMath.log(i / 500.0),
                StrictMath.log(1 + (i - 500) * 1e-8)));
    }

    static void text() {
        for (String text : new String[] {"The 39 Steps, caf\u00e9", "\u0391\u03b8\u03ae\u03bd\u03b1 2004 \u0663"}) {
            each("character", i -> {
                char c = text.charAt(i % text.length());
                return hash(Character.isDigit(c) ? 1 : 0, Character.isLetter(c) ? 1 : 0, Character.toUpperCase(c),
                        Character.toLowerCase(c), Character.isWhitespace(c) ? 1 : 0, Character.digit(c, 16),
                        Character.isUpperCase(c) ? 1 : 0, Character.getNumericValue(c), Character.forDigit(i % 20, 16));
            });
            each("search", i -> hash(text.indexOf(text.charAt(i % 9)), text.startsWith("he", i % 3) ? 1 : 0,
                    text.codePointAt(i % 9), text.compareTo(i % 2 == 0 ? "The" : "Z"), text.indexOf("9 S", i % 9)));
            each("toCharArray", i -> text.toCharArray()[i % 9]);
            each("chars", i -> text.chars().filter(c -> c > i).count());
            each("substring", i -> text.substring(i % 5, 9).length());
        }
        String[] numerals = {"0", "-17", "2147483647"};
        each("parseInt", i -> Integer.parseInt(numerals[i % 3]));
    }

    public static void main(String[] args) {
        numbers();
        text();
    }
}
