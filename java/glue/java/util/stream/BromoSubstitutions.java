package java.util.stream;

import jdk.internal.access.JavaUtilCollectionAccess;
import jdk.internal.access.SharedSecrets;

/** What kernels run for the streams inside an item, where that needs the JDK's internals. */
final class BromoSubstitutions {
    private static final JavaUtilCollectionAccess COLLECTION_ACCESS = SharedSecrets.getJavaUtilCollectionAccess();

    private BromoSubstitutions() {}

    /** For {@code toList}. The original loads a class on first use. */
    public static JavaUtilCollectionAccess getJavaUtilCollectionAccess() {
        return COLLECTION_ACCESS;
    }

    // The JDK gives empty and huge ranges other classes, so the compiler would have to put the stream in memory.

    public static IntStream range(int from, int to) {
        return StreamSupport.intStream(new Streams.RangeIntSpliterator(from, Math.max(from, to), false), false);
    }

    public static IntStream rangeClosed(int from, int to) {
        return StreamSupport.intStream(new Streams.RangeIntSpliterator(from, Math.max(from, to), from <= to), false);
    }

    public static LongStream range(long from, long to) {
        return longRange(from, Math.max(from, to), false);
    }

    public static LongStream rangeClosed(long from, long to) {
        return longRange(from, Math.max(from, to), from <= to);
    }

    private static LongStream longRange(long from, long to, boolean closed) {
        if (to - from < 0 || to - from == Long.MAX_VALUE) {
            throw new ArithmeticException();
        }
        return StreamSupport.longStream(new Streams.RangeLongSpliterator(from, to, closed), false);
    }
}
