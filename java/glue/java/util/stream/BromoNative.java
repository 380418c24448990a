package java.util.stream;

/** The C runtime. Sites, tasks and contexts are its addresses. */
final class BromoNative {
    static final int JVM = 0;
    static final int NOT_STARTED = -1;
    /** Added to a place if part of the job ran on the JVM first. */
    static final int MIXED = 0x100;

    private BromoNative() {}

    /** Gives 0 if there is no memory. */
    static native long newSite(String source, String className, String method);

    static native void releaseSite(long site);

    static native void decline(long site, String why);

    static native int choose(long site, long elements, boolean cheapToStart);

    static native int foldItems(int place, int threads);

    /** Gives the place where the job ran, or {@link #NOT_STARTED}. */
    static native int run(long site, int place, BromoHeap heap, int first, int count, int elements, int threads);

    /** {@code nanos} is negative if it says nothing about the next run. */
    static native void noteRun(long site, int place, long elements, long nanos);

    static native void work(long task);

    static native void compile(long function, long context, BromoHeap heap, int first, int count);

    static native int arrayBase(Object unsafe, Class<?> arrayClass);
}
