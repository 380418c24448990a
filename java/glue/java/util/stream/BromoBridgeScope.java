package java.util.stream;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;

/** The hooks in a method that runs streams in a loop, between which arrays stay on a device (src/front/scopes.c). */
public final class BromoBridgeScope {
    private static final ThreadLocal<BromoBridgeScope> SCOPES = new ThreadLocal<>();
    private static final AtomicInteger KEEPING_THREADS = new AtomicInteger();

    private final BromoStore store = new BromoStore();
    /** The assumptions of each hooked method that this thread is in. */
    private int[] frames = new int[8];
    private int depth;
    /** The depth of the method that keeps arrays; 0 if none does. */
    private int keeper;

    private BromoBridgeScope() {
        store.cells = BromoStore.EVERY_CELL;
    }

    /** Null unless this thread's streams may leave their arrays on a device. */
    private static BromoBridgeScope keeping() {
        BromoBridgeScope scope = KEEPING_THREADS.getPlain() == 0 ? null : SCOPES.get();
        return scope != null && scope.keeper != 0 ? scope : null;
    }

    static BromoStore store() {
        BromoBridgeScope scope = keeping();
        return scope != null ? scope.store : null;
    }

    /** Called as a hooked method starts. */
    public static void enter(int assumptions) {
        BromoBridgeScope scope = SCOPES.get();
        if (scope == null) {
            scope = new BromoBridgeScope();
            SCOPES.set(scope);
        }
        if (scope.depth == scope.frames.length) {
            scope.frames = Arrays.copyOf(scope.frames, 2 * scope.depth);
        }
        scope.frames[scope.depth++] = assumptions;
    }

    /** Called before a call that runs streams, and leaves their arrays alone. */
    public static void keep() {
        BromoBridgeScope scope = SCOPES.get();
        if (scope == null || scope.depth == 0) {
            return;
        }
        if (!BromoNative.holds(scope.frames[scope.depth - 1])) {
            release();
        } else if (scope.keeper == 0 && scope.store.residence != 0) {
            scope.keeper = scope.depth;
            KEEPING_THREADS.incrementAndGet();
        }
    }

    /** Called where a hooked method has no more use for the arrays on the device. An outer one may still have. */
    public static void finish() {
        BromoBridgeScope scope = keeping();
        if (scope != null && scope.keeper >= scope.depth) {
            release();
        }
    }

    /** Called as a hooked method returns or throws. */
    public static void leave(int assumptions) {
        BromoBridgeScope scope = SCOPES.get();
        try {
            finish();
        } finally {
            scope.depth = Math.max(0, scope.depth - 1);
        }
    }

    /** For any code that might touch the arrays. */
    static void release() {
        BromoBridgeScope scope = keeping();
        if (scope != null) {
            scope.keeper = 0;
            KEEPING_THREADS.decrementAndGet();
            try {
                scope.store.release(BromoStore.ARRAYS, null);
            } finally {
                BromoCrew.endLaunch();
            }
        }
    }
}
