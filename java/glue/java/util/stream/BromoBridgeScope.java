package java.util.stream;

import java.util.concurrent.atomic.AtomicInteger;

/** The arrays that a thread keeps on a device between the hooks of a loop of streams. */
final class BromoBridgeScope {
    private static final ThreadLocal<BromoBridgeScope> SCOPES = new ThreadLocal<>();
    private static final AtomicInteger KEEPING_THREADS = new AtomicInteger();

    private final BromoStore store = new BromoStore(true);
    /** Null unless arrays are being kept. */
    private BromoBridgeLoop keeper;

    private BromoBridgeScope() {}

    /** Null unless this thread's streams may leave their arrays on a device. */
    private static BromoBridgeScope keeping() {
        BromoBridgeScope scope = KEEPING_THREADS.getPlain() == 0 ? null : SCOPES.get();
        return scope != null && scope.keeper != null ? scope : null;
    }

    static BromoStore store() {
        BromoBridgeScope scope = keeping();
        return scope != null ? scope.store : null;
    }

    /** The loop for which this thread keeps arrays, or null. */
    static BromoBridgeLoop keeper() {
        BromoBridgeScope scope = keeping();
        return scope != null ? scope.keeper : null;
    }

    /** Lets this thread's streams leave their arrays on a device until {@link #release}. */
    static void keep(BromoBridgeLoop loop) {
        BromoBridgeScope scope = SCOPES.get();
        if (scope == null) {
            scope = new BromoBridgeScope();
            SCOPES.set(scope);
        }
        if (scope.store.residency != 0) {
            KEEPING_THREADS.incrementAndGet();
            scope.keeper = loop;
        }
    }

    /** For any code that might touch the arrays. */
    static void release() {
        BromoBridgeScope scope = keeping();
        if (scope != null) {
            scope.keeper = null;
            KEEPING_THREADS.decrementAndGet();
            try {
                scope.store.release(BromoLayout.RELEASE_ARRAYS, null);
            } finally {
                BromoWorkerGroup.endLaunch();
            }
        }
    }
}
