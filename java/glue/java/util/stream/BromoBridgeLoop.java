package java.util.stream;

/**
 * The hook in a loop that may run streams (src/front/scopes.h). Its methods get it as their classes load, and each
 * call has an id of its own. Until the loop has been analysed, the hook is one load and a branch.
 */
public final class BromoBridgeLoop {
    private static final int SLOTS = 1 << 12;
    /** By id. A slot is never emptied, though a later loop may take it, so the loop that keeps arrays is not missed. */
    private static final BromoBridgeLoop[] LOOPS = new BromoBridgeLoop[SLOTS];

    private final int assumptions;
    private final int firstId;
    /** By id, from the first: whether arrays may stay on the device until the method's next hook. */
    private final boolean[] keeps;
    /** Set once all of its slots are filled, and until its assumptions are found to be broken. */
    private volatile boolean isArmed;

    private BromoBridgeLoop(int assumptions, int firstId, boolean[] keeps) {
        this.assumptions = assumptions;
        this.firstId = firstId;
        this.keeps = keeps;
    }

    /** {@code flags} is the address of a byte for each hook. */
    static void arm(int assumptions, int firstId, long flags, int count) {
        BromoBridgeLoop loop = new BromoBridgeLoop(assumptions, firstId, new boolean[count]);
        for (int i = 0; i < count; i++) {
            loop.keeps[i] = BromoClasses.UNSAFE.getByte(flags + i) != 0;
            LOOPS[firstId + i & SLOTS - 1] = loop;
        }
        loop.isArmed = true;
    }

    /** Called at each hook, among them those where the method returns or throws. */
    public static void reach(int id) {
        BromoBridgeLoop loop = LOOPS[id & SLOTS - 1];
        if (loop != null) {
            loop.decide(id);
        }
    }

    /** While one loop keeps arrays, its analysis covers the loops that it calls, so only its own hooks count. */
    private void decide(int id) {
        BromoBridgeLoop keeper = BromoBridgeScope.keeper();
        if (keeper == null) {
            if (isArmed && owns(id) && keepsAt(id)) {
                try {
                    BromoBridgeScope.keep(this);
                } catch (OutOfMemoryError e) {
                    isArmed = false;
                }
            }
        } else if (keeper.owns(id) && !keeper.keepsAt(id)) {
            BromoBridgeScope.release();
        }
    }

    private boolean owns(int id) {
        return id >= firstId && id - firstId < keeps.length;
    }

    private boolean keepsAt(int id) {
        if (!keeps[id - firstId]) {
            return false;
        }
        boolean holds = BromoNative.holds(assumptions);
        if (!holds) {
            isArmed = false;
        }
        return holds;
    }
}
