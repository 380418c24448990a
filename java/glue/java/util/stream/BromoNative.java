package java.util.stream;

/** The C runtime. Sites, tasks and contexts are its addresses. */
final class BromoNative {
    static final int JVM = 0;
    static final int NOT_STARTED = -1;
    /** Added to a place if part of the job ran on the JVM first. */
    static final int MIXED = 0x100;

    /** The flags of {@link #run}, as in the C side's Job. */
    static final int EXPLICIT = 1;
    static final int FUSED = 2;
    static final int COMPILE_ONLY = 4;

    private BromoNative() {}

    /** Gives 0 if there is no memory. */
    static native long newSite(String source, String className, String method);

    static native void releaseSite(long site);

    static native void decline(long site, String why);

    static native int choose(long site, long elements, boolean cheapToStart, long residence);

    static native int foldItems(int place, int threads);

    /** Gives the place where the job ran, or {@link #NOT_STARTED}. */
    static native int run(long site, int place, BromoHeap heap, int first, int count, int elements, int threads,
                          long residence, int flags);

    /** {@code nanos} is negative if it says nothing about the next run. */
    static native void noteRun(long site, int place, long elements, long nanos);

    static native void work(long task);

    static native void compile(long function, long context, BromoHeap heap, int first, int count);

    static native int arrayBase(Object unsafe, Class<?> arrayClass);

    /** Gives 0 if there is no memory. */
    static native long newResidence();

    static native void freeResidence(long residence);

    /** Gives null, or why results were lost. */
    static native String release(long residence, BromoHeap heap, int what, int buffer);

    static native boolean holds(int assumptions);

    /** By place, between spaces. */
    static native String deviceNames();

    /** Gives its place. A null name stands for {@code bromo.device}. */
    static native int openDevice(String name);

    static native int processors(int place);

    static native long analyze(int computeClass);

    static native String describe(int computeClass, boolean asGraphviz);

    /** Why the site's kernel cannot be compiled; null if it can. */
    static native String obstacle(long site, int place);

    static native byte[] code(long site, int place, BromoHeap heap);

    static native long load(int place, byte[] code, String name);

    static native void unload(int place, long code);

    static native void launchForeign(int place, long code, BromoHeap heap, int[] grid, long[] values, byte[] sizes,
                                     int count);
}
