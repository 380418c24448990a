import java.lang.reflect.Array;
import java.util.Arrays;

/** Seeded data for one round. Each array has a style of its own, so that rounds differ in shape as well as in value. */
class Inputs {
    private static final long[] EDGE_INTEGERS = {0, 1, -1, 31, 32, 64, 127, -128, 255, 32767, -32768, 65535,
        Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 32, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE};
    private static final double[] EDGE_REALS = {0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -1, 0x1p31, -0x1p31, 0x1p63, 1e-40,
        Float.MIN_VALUE, Float.MAX_VALUE, Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY};
    private static final String[] STRINGS = {"a", "stream", "caf\u00e9", "\u03bb\u2192x", "a somewhat longer string"};

    private enum Style { NATURAL, SMALL, WIDE, EDGES }

    private static final Style[] STYLES = Style.values();

    final int n;
    final int bad;
    private long state;

    Inputs(int seed, int n, int bad) {
        this.state = seed;
        this.n = n;
        this.bad = bad;
    }

    // Not the JDK's generator: answers recorded on one JDK must hold on another.
    private long next() {
        return Digest.scramble(state += 0x9E3779B97F4A7C15L);
    }

    int below(int bound) {
        return (int) ((next() >>> 1) % bound);
    }

    boolean flip() {
        return next() < 0;
    }

    private Style style() {
        return STYLES[below(STYLES.length)];
    }

    private long integer(Style style) {
        if (style == Style.EDGES && flip()) return EDGE_INTEGERS[below(EDGE_INTEGERS.length)];
        return style == Style.NATURAL ? below(10) : style == Style.WIDE ? next() >> below(40) : below(201) - 100;
    }

    private double real(Style style) {
        if (style == Style.EDGES && below(3) == 0) return EDGE_REALS[below(EDGE_REALS.length)];
        return style == Style.NATURAL ? below(10) : next() / (style == Style.WIDE ? 1.0 * (1L << below(63)) : 1e17);
    }

    Object values(Class<?> type, int length) {
        return values(type, length, style());
    }

    private Object values(Class<?> type, int length, Style style) {
        Object array = Array.newInstance(type, length);
        for (int k = 0; k < length; k++) {
            if (array instanceof int[] a) a[k] = (int) integer(style);
            else if (array instanceof long[] a) a[k] = integer(style);
            else if (array instanceof float[] a) a[k] = (float) real(style);
            else if (array instanceof double[] a) a[k] = real(style);
            else if (array instanceof byte[] a) a[k] = (byte) integer(style);
            else if (array instanceof short[] a) a[k] = (short) integer(style);
            else if (array instanceof char[] a) a[k] = (char) integer(style);
            else ((boolean[]) array)[k] = flip();
        }
        return array;
    }

    Object rows(Class<?> type, int count, int least, int most) {
        Object[] rows = (Object[]) Array.newInstance(type.arrayType(), count);
        Style style = style();
        for (int k = 0; k < count; k++) rows[k] = values(type, least + below(most - least + 1), style);
        return rows;
    }

    <T> T[] repeatSome(T[] array) {
        for (int left = flip() ? 0 : array.length / 3; left > 0; left--) {
            array[below(array.length)] = array[below(array.length)];
        }
        return array;
    }

    int[] indices() {
        int[] indices = new int[n];
        for (int k = 0; k < n; k++) indices[k] = below(n);
        return indices;
    }

    int[] permutation() {
        int[] order = new int[n];
        boolean shuffled = below(4) != 0;
        for (int k = 0; k < n; k++) {
            int other = shuffled ? below(k + 1) : k;
            order[k] = order[other];
            order[other] = k;
        }
        return order;
    }

    private Box box(Style style, int links) {
        Box box = new Box((int) integer(style), links == 0 ? null : box(style, links - 1));
        box.total = integer(style);
        box.weight = (float) real(style);
        box.mass = real(style);
        box.tag = (byte) integer(style);
        box.rank = (short) integer(style);
        box.letter = (char) integer(style);
        box.flag = flip();
        return box;
    }

    /** Distinct lists, none of them null. */
    Box[] boxes(int length) {
        Box[] boxes = new Box[length];
        Style style = style();
        int longest = length > 2000 ? 1 : 1 + below(4);
        for (int k = 0; k < length; k++) boxes[k] = box(style, below(longest));
        return boxes;
    }

    Box[] sharedBoxes(int length) {
        Box[] boxes = repeatSome(boxes(length));
        for (int left = flip() ? 0 : 1 + length / 5; left > 0; left--) boxes[below(length)] = null;
        return boxes;
    }

    Box[] numberedBoxes() {
        Box[] boxes = boxes(n);
        int[] order = permutation();
        for (int k = 0; k < n; k++) boxes[k].count = order[k];
        return boxes;
    }

    Integer[] numberedIntegers() {
        return Arrays.stream(permutation()).boxed().toArray(Integer[]::new);
    }

    Integer[] integers(int length) {
        return Arrays.stream((int[]) values(int.class, length)).boxed().toArray(Integer[]::new);
    }

    Point[] points(int length) {
        Point[] points = new Point[length];
        Style style = style();
        for (int k = 0; k < length; k++) points[k] = new Point((int) integer(style), (float) real(style));
        return points;
    }

    Color[] colors(int length) {
        return draw(Color.values(), length);
    }

    String[] strings(int length) {
        return draw(STRINGS, length);
    }

    Shape[] shapes(int length) {
        Shape[] shapes = new Shape[length];
        int first = below(4), kinds = 1 + below(4);
        for (int k = 0; k < length; k++) {
            int size = below(50);
            shapes[k] = switch ((first + below(kinds)) % 4) {
                case 0 -> new Circle(size);
                case 1 -> new Triangle(size);
                case 2 -> new Square(size);
                default -> new Frame(size);
            };
        }
        return shapes;
    }

    Object[] objects(int length) {
        return draw(new Object[] {box(style(), 0), 1000, null, box(style(), 1), "text", -3, new Square(2)}, length);
    }

    /** Draws from a run of the options, so that some rounds see one class and others several. */
    private <T> T[] draw(T[] options, int length) {
        T[] drawn = Arrays.copyOf(options, length);
        int first = below(options.length), kinds = 1 + below(options.length);
        for (int k = 0; k < length; k++) drawn[k] = options[(first + below(kinds)) % options.length];
        return drawn;
    }

    <T> T[] spoil(T[] array, T value) {
        if (bad >= 0) array[bad] = value;
        return array;
    }

    int[] spoil(int[] array, int value) {
        if (bad >= 0) array[bad] = value;
        return array;
    }
}
