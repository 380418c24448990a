import java.lang.reflect.Array;
import java.util.Random;
import java.util.function.Supplier;

/** The data of one call of a generated method. Every array has room for indices up to its extent, unless it is spoilt. */
final class Nest {
    final int n, m, extent;
    private final Random random;
    private final Class<?> type;
    private final Digest digest = new Digest();

    Nest(int seed, Class<?> type, int n, int m) {
        random = new Random(seed);
        this.type = type;
        this.n = n;
        this.m = m;
        extent = Math.max(n, m) + 6;
    }

    /** Few distinct values, so that minima tie; floats include both zeroes, and now and then NaN. */
    Object values(int length) {
        Object array = Array.newInstance(type, length);
        boolean odd = random.nextInt(6) == 0, wild = random.nextInt(3) == 0;
        for (int i = 0; i < length; i++) {
            int whole = wild && random.nextInt(8) == 0 ? random.nextInt() : random.nextInt(15) - 7;
            double real = odd && whole % 7 == 0 ? Double.NaN : whole % 5 == 0 ? whole * 0.0 : whole % 1000 / 7.0;
            if (type == double.class) Array.setDouble(array, i, real);
            else if (type == float.class) Array.setFloat(array, i, (float) real);
            else if (type == short.class) Array.setShort(array, i, (short) whole);
            else Array.setInt(array, i, whole);
        }
        return array;
    }

    Object vector() {
        return values(2 * extent);
    }

    Object flat() {
        return values(extent * extent);
    }

    Object grid(boolean ragged) {
        Object[] rows = (Object[]) Array.newInstance(type, extent, 0);
        for (int i = 0; i < extent; i++) rows[i] = values(extent + (ragged ? random.nextInt(3) : 0));
        return rows;
    }

    /** From 1 up to the extent. */
    int[] indices() {
        return random.ints(2 * extent, 1, extent).toArray();
    }

    int somewhere() {
        return random.nextInt(Math.min(n, m) + 3);
    }

    /** What the call gave, and what it left in `data`. */
    String outcome(Supplier<Object> method, Supplier<Object[]> data) {
        String outcome;
        try {
            outcome = "returned " + Long.toHexString(digest.add(method.get()).take());
        } catch (RuntimeException e) {
            outcome = "threw " + e;
        }
        for (Object each : data.get()) outcome += " " + Integer.toHexString((int) digest.add(each).take());
        return outcome;
    }
}
