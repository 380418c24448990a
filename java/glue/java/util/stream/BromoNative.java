package java.util.stream;

/** The C runtime. Sites, tasks and contexts are its addresses. */
final class BromoNative {
    private BromoNative() {}

    /** The strings are the caller's, and {@code parts} has the program's classes. Gives 0 if there is no memory. */
    static native long newSite(String source, String className, String method, Class<?>[] parts);

    static native void releaseSite(long site);

    static native void decline(long site, String why);

    static native boolean isReporting();

    /** As EVENT_STAGES has them. */
    static native void noteStages(long site, String lines);

    /** Gives the place, plus PLACE_COUNT times the nanoseconds for which the stream should first run on the JVM. */
    static native long choose(long site, long elements, boolean isCheapStart, boolean isRetry, long residency);

    /** Takes a Progress, and gives a Move. */
    static native int poll(long site, int place, long elements, long done, long nanos, long recentDone,
                           long recentNanos);

    static native int foldItems(long site, int place, int threads, int elements);

    /**
     * Gives an Outcome, with the RESULT flags, and sets the job's {@code left} and {@code probe}. {@code todo} is null
     * for all items. Throws OutOfMemoryError if the JVM could take only some of the results.
     */
    static native int execute(long site, int place, BromoHeap heap, int first, int count, int elements, long whole,
                              int[] todo, int threads, long residency, int flags);

    /** {@code nanos} is negative if it says nothing about the next run. */
    static native void noteRun(long site, int place, long elements, long nanos);

    static native void noteHandedBack(long site, long elements);

    /** The place ran {@code done} of a stream's elements in this time. */
    static native void notePart(long site, int place, long elements, long done, long nanos);

    static native void work(long task);

    static native void compile(long function, long context, BromoHeap heap, int first, int count);

    /** False if the memory cannot be read. */
    static native boolean copyForeign(long from, long to, long bytes);

    static native int arrayBase(Object unsafe, Class<?> arrayClass);

    /** Gives 0 if there is no memory. */
    static native long newResidency(boolean isRecoverable);

    static native void freeResidency(long residency);

    /** Gives how many entries of the log the JVM must replay. Throws if results are lost for good. */
    static native int release(long residency, BromoHeap heap, int what, int buffer);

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
