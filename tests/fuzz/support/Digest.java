import java.lang.reflect.Array;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLongArray;

/** Hashes object graphs, including which references are the same. All NaNs are one; wrappers have no identity. */
final class Digest {
    private final Map<Object, Integer> seen = new IdentityHashMap<>();
    private long hash;

    static long scramble(long x) {
        x = (x ^ x >>> 30) * 0xBF58476D1CE4E5B9L;
        x = (x ^ x >>> 27) * 0x94D049BB133111EBL;
        return x ^ x >>> 31;
    }

    /** The hash of what was added since the last call. */
    long take() {
        long taken = hash;
        hash = 0;
        return taken;
    }

    private void mix(long value) {
        hash = scramble(hash + value + 1);
    }

    Digest add(Object value) {
        if (value == null) mix(-1);
        else if (value instanceof Double || value instanceof Float) mix(bits(((Number) value).doubleValue()));
        else if (value instanceof Number number) mix(number.longValue());
        else if (value instanceof Character letter) mix(letter);
        else if (value instanceof Enum<?> constant) mix(constant.ordinal());
        else if (value instanceof String || value instanceof Boolean) mix(value.hashCode());
        else if (value instanceof AtomicIntegerArray || value instanceof AtomicLongArray) add(value.toString());
        else if (value instanceof List<?> list) list.forEach(this::add);
        else if (value instanceof Map<?, ?> map) addEntries(map instanceof LinkedHashMap ? map : new TreeMap<>(map));
        else if (seen.putIfAbsent(value, seen.size()) != null) mix(seen.get(value));
        else addContents(value);
        return this;
    }

    private void addEntries(Map<?, ?> map) {
        map.forEach((key, value) -> add(key).add(value));
    }

    private void addContents(Object value) {
        mix(value.getClass().getName().hashCode());
        if (value.getClass().isArray()) mix(Array.getLength(value));
        if (value instanceof int[] array) for (int x : array) mix(x);
        else if (value instanceof long[] array) for (long x : array) mix(x);
        else if (value instanceof float[] array) for (float x : array) mix(bits(x));
        else if (value instanceof double[] array) for (double x : array) mix(bits(x));
        else if (value instanceof byte[] array) for (byte x : array) mix(x);
        else if (value instanceof short[] array) for (short x : array) mix(x);
        else if (value instanceof char[] array) for (char x : array) mix(x);
        else if (value instanceof boolean[] array) for (boolean x : array) mix(x ? 1 : 0);
        else if (value instanceof Object[] array) for (Object x : array) add(x);
        else if (value instanceof Point point) add(point.x()).add(point.y());
        else if (value instanceof Circle circle) mix(circle.radius());
        else if (value instanceof Polygon polygon) mix(polygon.side);
        else addBox((Box) value);
    }

    private void addBox(Box box) {
        for (long field : new long[] {box.count, box.total, bits(box.weight), bits(box.mass), box.tag, box.rank,
                 box.letter, box.flag ? 1 : 0}) {
            mix(field);
        }
        add(box.next).add(box.payload);
    }

    private static long bits(double value) {
        return Double.doubleToLongBits(value);
    }
}
