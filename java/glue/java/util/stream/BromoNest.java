package java.util.stream;

import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.ref.CleanerFactory;

/**
 * A loop nest that discovery has armed (src/runtime/discovery.h): places its calls, and times them on the JVM. It
 * does not keep its class loaded.
 *
 * <p>One loop may serve many callers, each with a function of its own, so a nest has a site for each set of classes
 * that it is given. A call's size is how far its counter has to go, times the elements of its arrays.
 */
final class BromoNest {
    /** A launch of a nest takes about 45 microseconds, however little it does. */
    private static final long SHORT_NANOS = 60_000;
    /** A shorter call gains little by moving part-way. */
    private static final long MOVABLE_NANOS = 30_000_000;
    /** After so many such calls in a row, it is disarmed until it is sampled again. */
    private static final int MANY_CALLS = 16;
    private static final int MOST_VARIANTS = 1024;
    private static final ThreadLocal<Caller> CALLERS = new ThreadLocal<>();

    private static volatile BromoNest[] byId;

    /** These are set from C. The first letter of each local's type. */
    String types;
    int outputs;
    int direction;
    int offset;
    boolean showsBound;
    /** It is known to be worth a site before any call has been timed. */
    boolean isExpected;

    private final int id;
    private final ConcurrentHashMap<Integer, Variant> variants = new ConcurrentHashMap<>();
    // Threads may lose each other's updates to these two, which only steers placement.
    private int futileCalls;
    /** How often it has been disarmed. Calls begin and end unseen meanwhile. */
    private int rests;

    /** Threads may mix up its other fields, which only say what to compile for. */
    static final class Variant implements Runnable {
        final int id;
        volatile long site;
        /** The last that a kernel was asked for with, for all of the loop. */
        long widenedBound = Long.MIN_VALUE;
        private long lastBound = Long.MIN_VALUE;
        private long firstCounter;

        Variant(int id) {
            this.id = id;
        }

        /** The earliest counter that it has lately been seen with, in calls that have this one's bound. */
        long earliest(BromoNestCall call) {
            if (lastBound != call.bound || (call.counter() - firstCounter) * call.nest.direction < 0) {
                firstCounter = call.counter();
            }
            lastBound = call.bound;
            return firstCounter;
        }

        /** Its class has been unloaded. */
        @Override
        public void run() {
            releaseSite(id, site);
        }
    }

    /** A call that is under way. One that ends by an exception or a break stays until its thread comes by again. */
    private static final class Visit {
        BromoNest nest;
        Variant variant;
        int rests;
        long unit;
        long whole;
        /** What it had left when the JVM took it up, and when that was. 0 if a device has run it. */
        long span;
        long start;
        long counter;
        /** What the JVM has run of it in all. */
        long done;
        long nanos;
        boolean hasMoved;
        Visit outer;
    }

    private static final class Caller {
        boolean isPlacing;
        Visit innermost;
    }

    private BromoNest(int id) {
        this.id = id;
        describe(id);
    }

    private static synchronized BromoNest create(int id) {
        BromoNest[] known = byId != null ? byId : new BromoNest[BromoLayout.MOST_NESTS];
        if (known[id] == null) {
            BromoNest nest = new BromoNest(id);
            BromoClasses.UNSAFE.storeFence();
            known[id] = nest;
        }
        byId = known;
        return known[id];
    }

    /** These ids now belong to another loader's copy of their class. */
    static synchronized void forget(int first, int count) {
        for (int id = first; byId != null && id < first + count; id++) {
            byId[id] = null;
        }
    }

    static BromoNestCall enter(int id) {
        try {
            Caller caller = CALLERS.get();
            if (caller == null) {
                caller = new Caller();
                CALLERS.set(caller);
            }
            BromoNest[] known = byId;
            BromoNest nest = known != null && known[id] != null ? known[id] : create(id);
            if (!caller.isPlacing && !(Thread.currentThread() instanceof BromoCompiler) && nest.types != null) {
                return new BromoNestCall(nest);
            }
        } catch (OutOfMemoryError | StackOverflowError e) {
            BromoBridgeNest.ARMED[id] = 0;
        }
        BromoBridgeNest.OFFERED[id] = 0;
        return null;
    }

    void run(BromoNestCall call) {
        BromoBridgeNest.OFFERED[id] = 0;
        Caller caller = CALLERS.get();
        caller.isPlacing = true;
        try {
            Visit visit = visit(caller, call);
            if (visit != null) {
                if (visit.variant.site != 0) {
                    place(visit, call);
                }
                visit.counter = call.counter();
                visit.start = threadTime();
            }
        } finally {
            caller.isPlacing = false;
        }
    }

    /** Null if the call is to be left alone. */
    private Visit visit(Caller caller, BromoNestCall call) {
        try {
            Variant variant = variantOf(call);
            if (variant == null) {
                rest();
                return null;
            }
            call.variant = variant;
            variant.earliest(call);
            Visit visit = caller.innermost;
            while (visit != null && visit.variant != variant) {
                visit = visit.outer;
            }
            if (visit == null || !resume(visit, call)) {
                Visit outer = visit != null ? visit.outer : caller.innermost;
                visit = begin(variant, call);
                visit.outer = outer;
            }
            caller.innermost = visit;
            visit.span = call.span();
            return visit;
        } catch (OutOfMemoryError | StackOverflowError e) {
            rest();
            return null;
        }
    }

    private Variant variantOf(BromoCall call) {
        Integer key = BromoFunctions.hashOf(call);
        Variant variant = variants.get(key);
        if (variant == null && variants.size() < MOST_VARIANTS) {
            variants.putIfAbsent(key, new Variant(id));
            return variants.get(key);
        }
        return variant;
    }

    private Visit begin(Variant variant, BromoNestCall call) {
        Visit visit = new Visit();
        visit.nest = this;
        visit.variant = variant;
        visit.rests = rests;
        long span = call.span() > 0 ? call.span() : 1;
        long elements = call.size();
        visit.unit = elements < (1L << 61) / span ? elements : (1L << 61) / span;
        visit.whole = span * visit.unit;
        if (isExpected) {
            createSite(variant);
        }
        return visit;
    }

    /** Notes how far the JVM has got, if this is a later iteration of the call that the thread last began. */
    private boolean resume(Visit visit, BromoNestCall call) {
        long done = (call.counter() - visit.counter) * direction;
        if (!showsBound || visit.rests != rests || done <= 0 || call.span() != visit.span - done) {
            return false;
        }
        note(visit, done, false);
        return true;
    }

    private void note(Visit visit, long span, boolean hasEnded) {
        long nanos = threadTime() - visit.start;
        visit.done += span * visit.unit;
        visit.nanos += nanos;
        if (visit.done > 0) {
            notePace(id, (double) visit.nanos * visit.unit / visit.done, hasEnded && visit.nanos < MOVABLE_NANOS);
        }
        boolean isFutile = visit.nanos < SHORT_NANOS;
        if (!isFutile || visit.variant.site != 0) {
            long site = createSite(visit.variant);
            isFutile |= site == 0
                    || !noteProgress(id, site, visit.whole, visit.done, visit.nanos, span * visit.unit, nanos);
        }
        futileCalls = isFutile ? futileCalls + 1 : 0;
        if (futileCalls >= MANY_CALLS) {
            rest();
        }
    }

    private void rest() {
        BromoBridgeNest.ARMED[id] = 0;
        BromoBridgeNest.OFFERED[id] = 0;
        futileCalls = 0;
        rests++;
    }

    private long createSite(Variant variant) {
        if (variant.site == 0) {
            synchronized (variant) {
                Class<?>[] owner = new Class<?>[1];
                long site = variant.site == 0 ? newSite(id, owner) : 0;
                if (site != 0) {
                    variant.site = site;
                    CleanerFactory.cleaner().register(owner[0], variant);
                }
            }
        }
        return variant.site;
    }

    /** Devices run slices of the call for as long as they are chosen. */
    private void place(Visit visit, BromoNestCall call) {
        long site = visit.variant.site;
        for (boolean isRetry = false; visit.span > 0;) {
            int place = choose(site, visit.whole, visit.nanos, visit.hasMoved, isRetry);
            if (place == BromoLayout.PLACE_JVM) {
                return;
            }
            long span = showsBound ? (slice(site, place, visit.whole) - 1) / visit.unit + 1 : 1;
            span = span + span / 2 < visit.span ? span : visit.span;
            long before = call.counter();
            call.stopAfter(span);
            if (launch(site, place, visit, call, span)) {
                visit.span = showsBound && call.counter() != before ? call.span() : 0;
                visit.hasMoved = true;
                futileCalls = isExpected && isEager() ? futileCalls + 1 : 0;
            } else if (isRetry) {
                return;
            } else {
                isRetry = true;
            }
        }
        if (futileCalls >= MANY_CALLS) {
            rest();
        }
    }

    private static boolean launch(long site, int place, Visit visit, BromoNestCall call, long span) {
        BromoHeap heap;
        try {
            heap = new BromoHeap(call, null);
        } catch (OutOfMemoryError e) {
            return false;
        }
        boolean ran = BromoMethod.launch(site, place, heap, visit.whole, span * visit.unit, idleThreads());
        BromoWorkerGroup.endLaunch();
        return ran;
    }

    private static int idleThreads() {
        int cores = coresForCaller();
        return cores > 1 && cores > BromoPool.threads() ? BromoPool.threads() : cores;
    }

    static void leave(int id) {
        if (BromoBridgeNest.ARMED[id] == 0) {
            return;
        }
        try {
            Caller caller = CALLERS.get();
            Visit visit = caller == null || caller.isPlacing ? null : caller.innermost;
            while (visit != null && visit.nest.id != id) {
                visit = visit.outer;
            }
            if (visit != null) {
                caller.innermost = visit.outer;
                visit.nest.end(visit);
            }
        } catch (OutOfMemoryError | StackOverflowError e) {
            BromoBridgeNest.ARMED[id] = 0;
        }
    }

    private void end(Visit visit) {
        if (visit.rests == rests && (visit.span > 0 || visit.variant.site == 0)) {
            note(visit, visit.span, true);
        }
    }

    private native void describe(int id);

    /** For the caller's frame, whose class it leaves in {@code owner}. Gives 0 if there is no memory. */
    private static native long newSite(int id, Class<?>[] owner);

    private static native void releaseSite(int id, long site);

    /** The JVM has run more of a call. Returns whether such calls are worth timing. */
    private static native boolean noteProgress(int id, long site, long whole, long done, long nanos, long recentDone,
            long recentNanos);

    private static native void notePace(int id, double nanos, boolean isShort);

    private static native int choose(long site, long whole, long jvmNanos, boolean hasMoved, boolean isRetry);

    /** The processor time of this thread. Time that it spent waiting for a core must not count against the JVM. */
    private static native long threadTime();

    /** How much of a call one launch may run. */
    private static native long slice(long site, int place, long whole);

    private static native int coresForCaller();

    private static native boolean isEager();
}
