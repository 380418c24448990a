package java.util.stream;

/**
 * How much of the Java heap Bromo may use for one table, or for what one job makes. It must never be what fills the
 * heap, since the JVM may be set to exit when that happens, and another thread may be the one to find out.
 */
final class BromoRoom {
    /** Asking the JVM costs more than allocating this much does. */
    private static final long SMALL = 256 << 10;

    private BromoRoom() {}

    static boolean isSmall(long bytes) {
        return bytes <= SMALL;
    }

    /** A third of what is free, past a reserve. Garbage counts as used, so this errs on the low side. */
    static long bytes() {
        Runtime runtime = Runtime.getRuntime();
        long most = runtime.maxMemory();
        return Math.max(SMALL, (most - most / 10 - runtime.totalMemory() + runtime.freeMemory()) / 3);
    }

    /** Whether more than half of the heap is used. */
    static boolean isCrowded() {
        Runtime runtime = Runtime.getRuntime();
        return runtime.totalMemory() - runtime.freeMemory() > runtime.maxMemory() / 2;
    }

    static boolean has(long bytes) {
        return isSmall(bytes) || bytes <= bytes();
    }

    /** For calls from C, which takes any exception to mean that the heap has no room. */
    static void require(long bytes) {
        if (!has(bytes)) {
            throw new IllegalStateException();
        }
    }
}
